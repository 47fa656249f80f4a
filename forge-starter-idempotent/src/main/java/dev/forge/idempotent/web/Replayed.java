package dev.forge.idempotent.web;

/** Leaves a handler that need not run, because its request has been given a stored response. */
public final class Replayed extends RuntimeException {

    private static final long serialVersionUID = 1;

    Replayed() {
        super("The request is answered with a stored response. This is no error.", null, false, false);
    }
}
