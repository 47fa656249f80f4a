package dev.forge.idempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Leaves a parameter, field or record component out of keys and fingerprints, so that calls which
 * differ only there are duplicates. Use it for timestamps, trace ids and cached values. It has no
 * effect on stored results. On a Kotlin property, write {@code @field:IdempotentIgnore}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.PARAMETER, ElementType.FIELD, ElementType.RECORD_COMPONENT})
public @interface IdempotentIgnore {}
