package dev.forge.idempotent.it.support;

import static java.util.stream.Collectors.joining;

import dev.forge.idempotent.test.server.ChildProcess;
import dev.forge.idempotent.test.server.Machine;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** An {@link App} in a JVM of its own, for tests that crash, stop or freeze an instance. */
public final class AppProcess extends ChildProcess {

    private static final String READY = "Ready on port ";
    private static final Pattern READY_LINE = Pattern.compile(READY + "(\\d+)\\R");

    private AppProcess(ProcessBuilder command) {
        super(command);
    }

    static AppProcess start(List<String> jvmFlags, List<Class<?>> sources, List<String> arguments) {
        List<String> command = new ArrayList<>();
        command.add(sources.stream().map(Class::getName).collect(joining(",")));
        command.addAll(arguments);
        AppProcess app = new AppProcess(Machine.java(jvmFlags, AppProcess.class.getName(), command));
        app.awaitReady(() -> READY_LINE.matcher(app.log()).find());
        return app;
    }

    /** Its HTTP port, or 0 if it has no web server. */
    public int port() {
        Matcher ready = READY_LINE.matcher(log());
        return Integer.parseInt(ready.results().findFirst().orElseThrow().group(1));
    }

    public Http http() {
        return new Http(port());
    }

    /** Sends {@code kill -9} and returns when the process has gone. */
    public void kill() {
        close();
    }

    /** Sends SIGTERM and returns at once; {@link #awaitExit} waits for the shutdown. */
    public void terminate() {
        signal("TERM");
    }

    /** The child's side. Its arguments are the source classes, joined by commas, and then the application's. */
    public static void main(String[] arguments) throws IOException {
        List<Class<?>> sources = Arrays.stream(StringUtils.commaDelimitedListToStringArray(arguments[0]))
                .<Class<?>>map(name -> ClassUtils.resolveClassName(name, null))
                .toList();
        try {
            App app = new App(sources, Arrays.copyOfRange(arguments, 1, arguments.length), Map.of());
            System.out.println(READY + app.context().getEnvironment().getProperty("local.server.port", "0"));
            // Standard input ends when the test's JVM does, even if that one is killed.
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (RuntimeException failure) {
            System.err.println("The application failed: " + failure);
        }
        Runtime.getRuntime().halt(1);
    }
}
