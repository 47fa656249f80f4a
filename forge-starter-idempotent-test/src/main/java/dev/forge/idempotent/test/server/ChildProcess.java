package dev.forge.idempotent.test.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A program that a test started. It ends with this JVM at the latest. */
public class ChildProcess implements Server {

    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final String program;
    private final Path log = Machine.scratchFolder("process").resolve("log");
    private final Process process;

    public ChildProcess(ProcessBuilder command) {
        program = command.command().get(0);
        try {
            process = command.redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        AtExit.close(this);
    }

    /** Runs a program to its end, and fails with its output unless it succeeds. */
    public static void run(ProcessBuilder command) {
        try (ChildProcess child = new ChildProcess(command)) {
            if (child.awaitExit() != 0) {
                throw child.failure("failed");
            }
        }
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** All that it has printed so far. */
    public String log() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until it accepts connections on a loopback port. */
    public ChildProcess awaitPort(int port) {
        awaitReady(() -> accepts(port));
        return this;
    }

    /** Waits until the condition holds. If the program ends first or takes too long, fails with its output. */
    public final void awaitReady(BooleanSupplier ready) {
        long start = System.nanoTime();
        while (!ready.getAsBoolean()) {
            if (!process.isAlive() || System.nanoTime() - start > PATIENCE.toNanos()) {
                close();
                throw failure("did not start");
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        }
    }

    /** Waits for its end and returns its exit status. */
    public int awaitExit() {
        return process.onExit()
                .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join()
                .exitValue();
    }

    /** Sends a signal, such as {@code TERM}, and does not wait for its effect. */
    public void signal(String name) {
        if (!process.isAlive()) {
            throw failure("has already ended");
        }
        run(new ProcessBuilder("sh", "-c", "kill -s \"$0\" \"$1\"", name, Long.toString(pid())));
    }

    @Override
    public void pause() {
        signal("STOP");
    }

    @Override
    public void resume() {
        signal("CONT");
    }

    /** Sends {@code kill -9} to the program and to those that it started. */
    @Override
    public void close() {
        if (process.isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
            awaitExit();
        }
    }

    private IllegalStateException failure(String what) {
        return new IllegalStateException(program + " " + what + ". Its output:\n" + log());
    }

    private static boolean accepts(int port) {
        try {
            new Socket(Machine.LOOPBACK, port).close();
            return true;
        } catch (IOException notYet) {
            return false;
        }
    }
}
