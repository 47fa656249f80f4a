package dev.forge.idempotent.web;

import java.util.List;
import org.springframework.core.MethodParameter;

/** A bean that tells how Spring MVC or WebFlux is set up. It is asked only once the application has started. */
public interface WebFramework {

    List<MappedHandler> mappings();

    /** Whether something other than data binding makes this argument, which no annotation assigns a source. */
    boolean hasResolverFor(MethodParameter parameter);
}
