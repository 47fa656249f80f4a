package shop;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import java.util.concurrent.Callable;
import org.springframework.amqp.rabbit.annotation.Queue;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.codec.multipart.FilePart;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** What both instances of the service have. */
@EnableAutoConfiguration
@EnableScheduling
@Import({Runs.class, Shop.Orders.class, Shop.Jobs.class})
class Shop {

    @Import({Shop.class, Payments.class, Listeners.class, LaterOrders.class})
    static class OnMvc {
        @Bean
        static ConcurrentKafkaListenerContainerFactory<Object, Object> manual(
                ConsumerFactory<Object, Object> consumers) {
            var factory = new ConcurrentKafkaListenerContainerFactory<>();
            factory.setConsumerFactory(consumers);
            factory.getContainerProperties().setAckMode(AckMode.MANUAL);
            return factory;
        }
    }

    @Import({Shop.class, Uploads.class})
    static class OnWebFlux {
        /** Boot would take Tomcat. */
        @Bean
        NettyReactiveWebServerFactory netty() {
            return new NettyReactiveWebServerFactory();
        }
    }

    @Service("payments")
    static class Payments {
        @Idempotent(key = "@payments.prefix() + #no", mode = Mode.REPLAY)
        public long pay(String no) {
            return Runs.run(no);
        }

        @Transactional
        @Idempotent(name = "book", key = "#no", mode = Mode.REPLAY, ledger = true)
        public long book(String no) {
            return Runs.run(no);
        }

        public String prefix() {
            return "pay:";
        }
    }

    @RestController
    static class Orders {
        @Idempotent
        @PostMapping("/plain")
        public String plain(@RequestBody String order) {
            return "run " + Runs.run(order);
        }

        @Idempotent
        @PostMapping("/mono")
        public Mono<String> mono(@RequestBody String order) {
            return Mono.fromCallable(() -> "run " + Runs.run(order));
        }
    }

    @RestController
    static class LaterOrders {
        @Idempotent
        @PostMapping("/callable")
        public Callable<String> callable(@RequestBody String order) {
            return () -> "run " + Runs.run(order);
        }
    }

    @RestController
    static class Uploads {
        @Idempotent
        @PostMapping("/uploads")
        public Mono<Integer> upload(@RequestPart FilePart file) {
            return file.content().reduce(0, (size, buffer) -> size + buffer.readableByteCount());
        }
    }

    static class Jobs {
        @Idempotent(name = "plainJob")
        @Scheduled(cron = "* * * * * *")
        public void plain() {
            Runs.run("flaky plainJob");
        }

        @Idempotent(name = "reactiveJob")
        @Scheduled(cron = "* * * * * *")
        public Mono<Long> reactive() {
            return Mono.fromCallable(() -> Runs.run("flaky reactiveJob"));
        }
    }

    static class Listeners {
        @Idempotent(key = "#no")
        @KafkaListener(topics = "${run}")
        public void onRecord(String no) {
            Runs.run(no);
        }

        @Idempotent(key = "#no")
        @KafkaListener(topics = "manual-${run}", groupId = "manual-${run}", containerFactory = "manual")
        public void onRecord(String no, Acknowledgment ack) {
            Runs.run(no);
            ack.acknowledge();
        }

        @Idempotent(key = "#no")
        @RabbitListener(queuesToDeclare = @Queue("${run}"))
        public void onMessage(String no) {
            Runs.run(no);
        }
    }
}
