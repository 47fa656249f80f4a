package dev.forge.idempotent.it.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.kafka.annotation.KafkaListener;

class KafkaIT extends ListenerContract<KafkaBroker> {

    KafkaIT() {
        super(new KafkaBroker(), ById.class, ByKey.class);
    }

    @Override
    void callDirectly(String message) {
        app.bean(ByKey.class).on(message);
    }

    @Test
    void refusalIsNotRetriedAndNamesItsCause() {
        String keyless = ":" + Probe.unique();
        send("key", keyless);
        probe.awaitDeadLetter(keyless);
        assertThat(probe.deliveries(keyless)).isOne();
        assertThat(app.bean(KafkaBroker.DeadLetters.class).causes.get(keyless))
                .hasRootCauseInstanceOf(IdempotentException.KeyMissing.class)
                .cause()
                .hasMessageContaining("ByKey.on")
                .hasMessageContaining("key_missing");
    }

    static class ById {
        @Autowired
        Probe probe;

        @Idempotent
        @KafkaListener(id = "${q}-id${suffix}", topics = "${q}-id")
        void on(String text) {
            probe.run(text);
        }
    }

    static class ByKey {
        @Autowired
        Probe probe;

        @Idempotent(name = Elsewhere.PAY, key = Probe.KEY, waitFor = "${hold}")
        @KafkaListener(id = "${q}-key", topics = "${q}-key")
        void on(String text) {
            probe.run(text);
        }
    }
}
