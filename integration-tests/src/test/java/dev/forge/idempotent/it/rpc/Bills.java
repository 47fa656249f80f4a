package dev.forge.idempotent.it.rpc;

import java.util.List;

/** The middle of a chain of services. */
public interface Bills {
    List<String> split(List<String> payers);
}
