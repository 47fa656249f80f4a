package shop;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.OnUnavailable;
import java.math.BigDecimal;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.data.annotation.Id;
import org.springframework.data.r2dbc.repository.config.EnableR2dbcRepositories;
import org.springframework.data.repository.reactive.ReactiveCrudRepository;
import org.springframework.stereotype.Service;

/** Pays one order twice, then once more with another amount, and prints what happens. */
@EnableCaching
@EnableR2dbcRepositories(considerNestedRepositories = true)
@SpringBootApplication
public class Shop {

    public static void main(String[] arguments) {
        try (var context = SpringApplication.run(Shop.class, arguments)) {
            System.out.println(
                    "cache: " + context.getBean(CacheManager.class).getClass().getSimpleName());
            System.out.println(
                    "repositories: " + context.getBeansOfType(Customers.class).size());
            Payments payments = context.getBean(Payments.class);
            for (String amount : new String[] {"9.50", "9.50", "12.00"}) {
                try {
                    System.out.println("> " + payments.pay(new Order("A-1", new BigDecimal(amount))));
                } catch (IdempotentException refused) {
                    System.out.println("> " + refused.code());
                }
            }
        }
    }

    public record Order(String no, BigDecimal amount) {}

    public record Receipt(BigDecimal paid) {}

    /** With no {@code @Table}, its repository is found only while Spring Data has one module. */
    public record Customer(@Id Long id) {}

    public interface Customers extends ReactiveCrudRepository<Customer, Long> {}

    @Service
    public static class Payments {
        @Idempotent(key = "'pay:' + #order.no", mode = Mode.REPLAY, onUnavailable = OnUnavailable.FAIL)
        public Receipt pay(Order order) {
            System.out.println("> charged");
            return new Receipt(order.amount());
        }
    }
}
