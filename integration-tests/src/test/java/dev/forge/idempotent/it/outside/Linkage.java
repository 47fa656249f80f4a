package dev.forge.idempotent.it.outside;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;

/** Reads class files, and loads none, to find what a jar uses that an older class path lacks. */
final class Linkage {

    private static final int CLASS = 7;
    private static final int FIELD = 9;
    private static final int INTERFACE_METHOD = 11;

    private final Types present;
    private final Types older;

    Linkage(ClassLoader present, ClassLoader older) {
        this.present = new Types(present);
        this.older = new Types(older);
    }

    /**
     * Gives "User uses Type.member" where a call would fail, and "User overrides member" where a library would not call us.
     */
    Set<String> gapsOf(Path jar) throws IOException {
        Set<String> gaps = new TreeSet<>();
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            for (ZipEntry entry : zip.stream()
                    .filter(each -> each.getName().endsWith(".class"))
                    .toList()) {
                ClassReader user = new ClassReader(zip.getInputStream(entry));
                String name = simple(user.getClassName()).replaceFirst("\\$.*", "");
                missingReferences(user).forEach(gap -> gaps.add(name + " uses " + gap));
                String type = user.getClassName();
                present.find(type).orElseThrow().members.stream()
                        .filter(member -> !member.startsWith("<"))
                        .filter(member -> present.inherits(type, member) && !older.inherits(type, member))
                        .forEach(member -> gaps.add(name + " overrides " + nameOf(member)));
            }
        }
        return gaps;
    }

    /** The constant pool has every class, field and method that the code refers to. */
    private List<String> missingReferences(ClassReader user) {
        List<String> missing = new ArrayList<>();
        char[] text = new char[user.getMaxStringLength()];
        for (int i = 1; i < user.getItemCount(); i++) {
            int item = user.getItem(i);
            int tag = item == 0 ? 0 : user.readByte(item - 1);
            if (tag == CLASS) {
                String type = user.readUTF8(item, text);
                if (!type.startsWith("[") && older.find(type).isEmpty()) {
                    missing.add(simple(type));
                }
            } else if (tag >= FIELD && tag <= INTERFACE_METHOD) {
                String owner = user.readClass(item, text);
                int nameAndType = user.getItem(user.readUnsignedShort(item + 2));
                String member = user.readUTF8(nameAndType, text) + " " + user.readUTF8(nameAndType + 2, text);
                if (!owner.startsWith("java/") && older.find(owner).isPresent() && !older.has(owner, member)) {
                    missing.add(simple(owner) + "." + nameOf(member));
                }
            }
        }
        return missing;
    }

    private static String simple(String type) {
        return type.substring(type.lastIndexOf('/') + 1);
    }

    private static String nameOf(String member) {
        return member.substring(0, member.indexOf(' '));
    }

    private static final class Types {
        private final ClassLoader loader;
        private final Map<String, Optional<Type>> known = new HashMap<>();

        Types(ClassLoader loader) {
            this.loader = loader;
        }

        Optional<Type> find(String name) {
            return known.computeIfAbsent(name, this::read);
        }

        boolean has(String type, String member) {
            return find(type).filter(found -> found.members.contains(member)).isPresent() || inherits(type, member);
        }

        boolean inherits(String type, String member) {
            return find(type).stream().flatMap(found -> found.parents.stream()).anyMatch(parent -> has(parent, member));
        }

        private Optional<Type> read(String name) {
            try (InputStream bytes = loader.getResourceAsStream(name + ".class")) {
                if (bytes == null) {
                    return Optional.empty();
                }
                Type type = new Type(name.startsWith("dev/forge/"));
                new ClassReader(bytes).accept(type, ClassReader.SKIP_CODE);
                return Optional.of(type);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Of a library's type, only the public and protected members count. */
    private static final class Type extends ClassVisitor {
        final List<String> parents = new ArrayList<>();
        final Set<String> members = new HashSet<>();
        private final boolean ours;

        Type(boolean ours) {
            super(SpringAsmInfo.ASM_VERSION);
            this.ours = ours;
        }

        @Override
        public void visit(int version, int access, String name, String signature, String parent, String[] interfaces) {
            Optional.ofNullable(parent).ifPresent(parents::add);
            parents.addAll(List.of(interfaces));
        }

        @Override
        public FieldVisitor visitField(int access, String name, String descriptor, String signature, Object value) {
            add(access, name, descriptor);
            return null;
        }

        @Override
        public MethodVisitor visitMethod(
                int access, String name, String descriptor, String signature, String[] thrown) {
            add(access, name, descriptor);
            return null;
        }

        private void add(int access, String name, String descriptor) {
            if (ours || (access & (Opcodes.ACC_PUBLIC | Opcodes.ACC_PROTECTED)) != 0) {
                members.add(name + " " + descriptor);
            }
        }
    }
}
