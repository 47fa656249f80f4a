package dev.forge.idempotent.it.web;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a test once for each {@link Stack}. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@EnumSource(Stack.class)
@interface OnBothStacks {}
