package dev.forge.benchmarks;

import io.github.arun0009.idempotent.core.annotation.Idempotent;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;

/** {@code io.github.arun0009:idempotent-redis}, in an application of its own with its default settings. */
public final class Arun0009 implements Library {

    private record Started(ConfigurableApplicationContext application, Payments payments) {}

    static class Payments {
        private final Executions executions;

        Payments(Executions executions) {
            this.executions = executions;
        }

        @Idempotent(key = "#order.no", duration = "PT10M")
        public Receipt pay(Order order) {
            return executions.run(order);
        }

        @Idempotent(key = "#no", duration = "PT10M")
        public Payload echo(String no, Payload payload) {
            executions.count();
            return payload;
        }
    }

    private @Nullable Started started;

    @Override
    public String name() {
        return "arun0009";
    }

    @Override
    public void start(Bench bench) {
        ConfigurableApplicationContext application =
                bench.start(Bench.BASE + "|io.github.arun0009.*", Map.of(), Payments.class);
        started = new Started(application, application.getBean(Payments.class));
    }

    @Override
    public Receipt pay(Order order) {
        return Objects.requireNonNull(started).payments().pay(order);
    }

    @Override
    public Payload echo(String no, Payload payload) {
        return Objects.requireNonNull(started).payments().echo(no, payload);
    }

    @Override
    public void close() {
        Objects.requireNonNull(started).application().close();
    }
}
