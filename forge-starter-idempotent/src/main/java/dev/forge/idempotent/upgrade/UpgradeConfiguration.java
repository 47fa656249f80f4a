package dev.forge.idempotent.upgrade;

import dev.forge.idempotent.call.Defaults;
import dev.forge.idempotent.call.FormerKeys;
import dev.forge.idempotent.caller.CallerFinder;
import dev.forge.idempotent.codec.hash.Hasher;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.key.KeyFactory;
import dev.forge.idempotent.spi.RecordStore;
import dev.forge.idempotent.spi.ValueView;
import dev.forge.idempotent.store.memory.MemoryRecordStore;
import dev.forge.idempotent.store.redis.link.Traces;
import dev.forge.idempotent.support.TimeSource;
import dev.forge.idempotent.token.StoredTokens;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Lists the released formats. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(UpgradeConfiguration.Upgrade.class)
@Import(Version1Responses.FilterConfiguration.class)
public final class UpgradeConfiguration {

    /**
     * The records that earlier releases have left.
     *
     * @param enabled Whether to look for them. Unless it is set, calls look only if Redis or the ledger shows an earlier
     *     release. False leaves out those of release 0.1.
     * @param overlap How long instances of an earlier release can run beside this one.
     */
    @ConfigurationProperties("idempotent.upgrade")
    record Upgrade(
            @Nullable Boolean enabled,

            @DefaultValue("1d") @DurationUnit(ChronoUnit.SECONDS)
            Duration overlap) {}

    private UpgradeConfiguration() {}

    @Bean
    static UpgradeWindow forgeIdempotencyUpgradeWindow(
            Upgrade upgrade,
            KeyFactory keys,
            RecordStore store,
            GlobalSwitch globalSwitch,
            ObjectProvider<TimeSource> time) {
        return new UpgradeWindow(
                keys.digest("format", 3, null),
                store instanceof MemoryRecordStore ? null : store,
                globalSwitch,
                time.getIfAvailable(() -> TimeSource.SYSTEM).clock(),
                upgrade.overlap());
    }

    @Bean
    static FormerKeys.Source forgeIdempotencyFormerKeys(
            Upgrade upgrade,
            UpgradeWindow window,
            RecordStore store,
            KeyFactory keys,
            CallerFinder callers,
            Defaults defaults,
            StoredTokens tokens,
            ObjectProvider<ValueView> viewBeans) {
        String application = keys.application();
        List<ValueView> views = viewBeans.orderedStream().toList();
        Hasher hasher = Hasher.withoutDescribedFields(views);
        ReleasedCallers then =
                new ReleasedCallers(callers.resolver(), callers.idHeaders(), callers.credentialHeaders());
        List<Function<ReleasedKey.Inputs, ReleasedKey>> formats = new ArrayList<>();
        formats.add(call -> new Version2(call, keys, hasher, then));
        if (!Boolean.FALSE.equals(upgrade.enabled())) {
            Hasher literal = Hasher.literal(views);
            formats.add(call -> new Version1(call, application, literal, then, keys));
        }
        Duration life = Collections.max(List.of(
                defaults.stepMemory(), defaults.derivedExpire(), tokens.policy().expire()));
        Traces.Finder finder =
                store instanceof Traces.Finder able && !Boolean.TRUE.equals(upgrade.enabled()) ? able : null;
        return new ReleasedFormats(formats, window, new NewInstallation(finder, store::epoch, System::nanoTime), life);
    }
}
