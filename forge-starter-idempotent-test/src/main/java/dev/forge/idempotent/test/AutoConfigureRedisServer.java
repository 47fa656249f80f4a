package dev.forge.idempotent.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Import;

/**
 * Points a {@code @SpringBootTest} at a real Redis of its own, which is also a {@link RedisServer} bean. The server and
 * its records live as long as the application context, so each test needs keys of its own.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
@Import(RedisServerConfiguration.class)
public @interface AutoConfigureRedisServer {}
