package dev.forge.idempotent.web;

import java.util.Set;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;

/** One request mapping. With no {@code methods} it takes all. */
public record MappedHandler(HandlerMethod handler, Set<RequestMethod> methods, Set<String> patterns) {}
