package dev.forge.idempotent.spi;

/**
 * The way that one call came in. Each of its four parts answers one question, and their defaults are those of a plain method
 * call, so an integration overrides only what differs.
 */
public interface EntryPoint extends KeyOrigin, ClaimTerms, CallEnding, CallAnswer {

    EntryPoint PLAIN = new EntryPoint() {};
}
