package dev.forge.idempotent.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Import;

/**
 * Guards a test's application with records in memory, which are forgotten before and after each test. It works with
 * {@code @SpringBootTest} and with slices such as {@code @WebMvcTest}, and needs no Redis. Inject an
 * {@link IdempotentTester} to advance time or to fake an outage.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
@Import({TesterConfiguration.class, StarterImports.class})
public @interface AutoConfigureIdempotent {}
