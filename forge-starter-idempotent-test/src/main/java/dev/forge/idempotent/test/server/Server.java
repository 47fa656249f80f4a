package dev.forge.idempotent.test.server;

/** A running server, in a process or in a container. */
public interface Server extends AutoCloseable {

    /** Freezes it: its connections stay open and nothing answers. */
    void pause();

    void resume();

    /** Ends it at once, as a crash would, and returns when it has gone. */
    @Override
    void close();
}
