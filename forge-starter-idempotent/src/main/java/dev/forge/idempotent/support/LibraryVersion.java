package dev.forge.idempotent.support;

import java.net.URL;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The version of a library on the class path.
 *
 * @param found null if the library is absent, or has been repackaged so that nothing tells its version
 */
public record LibraryVersion(String name, @Nullable String found) {

    private static final Pattern MAJOR_AND_MINOR = Pattern.compile("(\\d{1,9})\\.(\\d{1,9})");

    /** Reads it from the name of the class's jar, if that begins with the pattern {@code artifact}. A manifest could be that of an application that merges its jars. */
    public static LibraryVersion of(String name, String artifact, String className, @Nullable ClassLoader loader) {
        URL file = loader == null ? null : loader.getResource(className.replace('.', '/') + ".class");
        Matcher version = Pattern.compile("/" + artifact + "-(\\d[^/]*)\\.jar!").matcher(String.valueOf(file));
        return new LibraryVersion(name, version.find() ? version.group(1) : null);
    }

    /** False for a version that is not known. */
    public boolean isBefore(int major, int minor) {
        Matcher numbers = MAJOR_AND_MINOR.matcher(String.valueOf(found));
        if (!numbers.lookingAt()) {
            return false;
        }
        int foundMajor = Integer.parseInt(numbers.group(1));
        return foundMajor < major || (foundMajor == major && Integer.parseInt(numbers.group(2)) < minor);
    }

    /** The end of a sentence that names both versions. */
    public String needs(int major, int minor) {
        return "needs %s %s.%s or later, and this application has %s.".formatted(name, major, minor, found);
    }
}
