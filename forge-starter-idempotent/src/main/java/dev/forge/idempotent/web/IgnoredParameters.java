package dev.forge.idempotent.web;

import java.util.Set;

/**
 * The parameters that do not count.
 *
 * @param marked by {@code IdempotentIgnore}
 * @param unlessTaken those that count only through the arguments, such as cache-busters
 */
public record IgnoredParameters(Set<String> marked, Set<String> unlessTaken) {
    public static final IgnoredParameters NONE = new IgnoredParameters(Set.of(), Set.of());
}
