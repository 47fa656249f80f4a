package dev.forge.idempotent.it.support;

import java.util.List;
import java.util.Set;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;

/** Drops the auto-configurations of the features that an application did not ask for. Ours always run. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class FeatureFilter implements AutoConfigurationImportFilter, EnvironmentAware {

    static final String PROPERTY = "it.features";

    // Boot also asks about the classes that auto-configurations import, and those must pass.
    private static final List<String> AUTO_CONFIGURATIONS = ImportCandidates.load(
                    AutoConfiguration.class, FeatureFilter.class.getClassLoader())
            .getCandidates();

    private Set<Feature> features;

    @Override
    public void setEnvironment(Environment environment) {
        features = Binder.get(environment)
                .bind(PROPERTY, Bindable.setOf(Feature.class))
                .orElse(Set.of(Feature.CORE));
    }

    @Override
    public boolean[] match(String[] names, AutoConfigurationMetadata metadata) {
        boolean[] matches = new boolean[names.length];
        for (int i = 0; i < names.length; i++) {
            String name = names[i];
            matches[i] = name == null
                    || name.startsWith("dev.forge.")
                    || !AUTO_CONFIGURATIONS.contains(name)
                    || Feature.allow(features, name);
        }
        return matches;
    }
}
