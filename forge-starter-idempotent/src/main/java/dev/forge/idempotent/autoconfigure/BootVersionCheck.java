package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.support.LibraryVersion;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.Assert;

/** Stops a Boot that is too old before it reads our configurations, where it would fail on a missing class. */
final class BootVersionCheck implements ApplicationContextInitializer<ConfigurableApplicationContext> {

    @Override
    public void initialize(ConfigurableApplicationContext context) {
        LibraryVersion boot = new LibraryVersion("Spring Boot", SpringBootVersion.getVersion());
        Assert.state(!boot.isBefore(3, 2), () -> "forge-starter-idempotent " + boot.needs(3, 2));
    }
}
