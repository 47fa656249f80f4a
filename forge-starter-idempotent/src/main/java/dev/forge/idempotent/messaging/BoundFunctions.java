package dev.forge.idempotent.messaging;

import dev.forge.idempotent.spi.GuardedMethod;
import java.util.List;

/** A bean that knows which functions Spring Cloud Stream has bound. It is there only if Stream is. */
public interface BoundFunctions {

    /** The names of the bindings that call this function, and whose binder's containers cannot be hooked. */
    List<String> withoutHook(GuardedMethod function);
}
