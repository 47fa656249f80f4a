package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.ResultCodec;
import dev.forge.idempotent.call.Defaults;
import dev.forge.idempotent.call.ResultEncoder;
import dev.forge.idempotent.codec.BinaryResultCodec;
import dev.forge.idempotent.codec.ResultCipher;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** How results are stored: the classes that they may name, and their encryption. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties({ResultConfiguration.Results.class, ResultConfiguration.Encryption.class})
final class ResultConfiguration {

    /**
     * What a stored result may hold.
     *
     * @param packages Packages, besides the application's own, whose classes a stored result may name.
     */
    @ConfigurationProperties("idempotent.results")
    record Results(@DefaultValue List<String> packages) {}

    /**
     * The encryption of stored results and responses.
     *
     * @param keys Secrets of 32 bytes in Base64. The first encrypts stored results and responses, and all decrypt.
     */
    @ConfigurationProperties("idempotent.encryption")
    record Encryption(@Nullable List<String> keys) {

        ResultCipher cipher() {
            if (keys != null && keys.isEmpty()) {
                throw new IllegalStateException(
                        "The property idempotent.encryption.keys is empty, as when its secret is not"
                                + " set, so results would be stored as plain text. Give it a key, or remove the property.");
            }
            return new ResultCipher(keys == null ? List.of() : keys);
        }
    }

    private ResultConfiguration() {}

    @Bean
    static ResultEncoder forgeIdempotencyResults(
            IdempotentProperties properties,
            Results results,
            Encryption encryption,
            Defaults defaults,
            ObjectProvider<ResultCodec> ownCodec,
            ApplicationContext context) {
        int maxBytes = Math.toIntExact(properties.maxResultSize().toBytes());
        List<String> packages = new ArrayList<>(results.packages());
        if (AutoConfigurationPackages.has(context.getAutowireCapableBeanFactory())) {
            packages.addAll(AutoConfigurationPackages.get(context.getAutowireCapableBeanFactory()));
        }
        ResultCodec codec = ownCodec.getIfAvailable(
                () -> new BinaryResultCodec(maxBytes, packages, Objects.requireNonNull(context.getClassLoader())));
        return new ResultEncoder(codec, encryption.cipher(), maxBytes, defaults);
    }
}
