package dev.forge.idempotent.it.web;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.support.EventLoops;
import graphql.GraphQLContext;
import graphql.GraphqlErrorBuilder;
import graphql.execution.DataFetcherResult;
import graphql.schema.DataFetchingEnvironment;
import java.security.Principal;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.web.ProjectedPayload;
import org.springframework.graphql.data.ArgumentValue;
import org.springframework.graphql.data.method.annotation.Argument;
import org.springframework.graphql.data.method.annotation.MutationMapping;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.SchemaMapping;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.stereotype.Controller;
import org.springframework.util.Assert;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.socket.server.WebSocketService;
import org.springframework.web.reactive.socket.server.support.HandshakeWebSocketService;
import org.springframework.web.reactive.socket.server.upgrade.ReactorNettyRequestUpgradeStrategy;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A GraphQL shop, where any password will do. */
@Import({Mutations.Checkout.class, Mutations.Relaying.class, Mutations.Refunds.class})
class Mutations {

    public record Receipt(int run) {}

    public record Answer(boolean success, Integer run) {}

    @ProjectedPayload
    public interface Payload {
        String getOrder();
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    SecurityFilterChain servletSecurity(HttpSecurity http) throws Exception {
        return http.csrf(csrf -> csrf.disable())
                .authenticationManager(Mutations::admit)
                .httpBasic(Customizer.withDefaults())
                .build();
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    SecurityWebFilterChain reactiveSecurity(ServerHttpSecurity http) {
        return http.csrf(csrf -> csrf.disable())
                .httpBasic(basic -> basic.authenticationManager(sent -> Mono.just(admit(sent))))
                .build();
    }

    /** WebFlux would choose Tomcat's way, which is on this class path too. */
    @Bean
    WebFluxConfigurer nettysSockets() {
        return new WebFluxConfigurer() {
            @Override
            public WebSocketService getWebSocketService() {
                return new HandshakeWebSocketService(new ReactorNettyRequestUpgradeStrategy());
            }
        };
    }

    private static Authentication admit(Authentication sent) {
        return UsernamePasswordAuthenticationToken.authenticated(sent.getName(), null, sent.getAuthorities());
    }

    @Controller
    @Idempotent
    static class Checkout {
        private final Desk desk;

        Checkout(Desk desk) {
            this.desk = desk;
        }

        @Idempotent
        @MutationMapping
        public Receipt pay(@Argument String order) {
            Assert.state(!EventLoops.isCurrent(), "The guard has blocked an event loop");
            return new Receipt(desk.run());
        }

        @MutationMapping
        public Mono<Receipt> payReactively(@Argument String order) {
            return Mono.fromFuture(desk).map(Receipt::new);
        }

        @MutationMapping
        public Flux<Receipt> payInParts(@Argument int parts) {
            return Flux.range(0, parts).map(part -> new Receipt(desk.run()));
        }

        @MutationMapping("payLater")
        public CompletableFuture<Receipt> later(ArgumentValue<String> order) {
            return desk.get().thenApplyAsync(Receipt::new);
        }

        @MutationMapping
        public Receipt payAs(@Argument String order, Principal user) {
            return pay(order);
        }

        @MutationMapping
        public Mono<Receipt> payReactivelyAs(@Argument String order, Principal user) {
            return payReactively(order);
        }

        @MutationMapping
        public Receipt payByEnvironment(DataFetchingEnvironment field, GraphQLContext context) {
            return pay(field.getArgument("order"));
        }

        @MutationMapping
        public Receipt payByPayload(Payload payload) {
            return pay(payload.getOrder());
        }

        @MutationMapping
        public Answer attempt(@Argument boolean partly) {
            int run = desk.run();
            return new Answer(false, partly ? run : null);
        }

        @MutationMapping
        public DataFetcherResult<Answer> attemptWrapped(@Argument boolean partly) {
            return DataFetcherResult.<Answer>newResult().data(attempt(partly)).build();
        }

        @MutationMapping
        public DataFetcherResult<Receipt> payOrDecline(@Argument String order) {
            Receipt receipt = pay(order);
            DataFetcherResult.Builder<Receipt> result = DataFetcherResult.newResult();
            return receipt.run() == 1
                    ? result.error(GraphqlErrorBuilder.newError()
                                    .message("declined")
                                    .build())
                            .build()
                    : result.data(receipt).build();
        }

        @MutationMapping
        @Idempotent(key = "#order")
        public Receipt refund(@Argument String order) {
            return pay(order);
        }

        @QueryMapping
        public int balance() {
            return desk.run();
        }

        @SchemaMapping
        public String note(Receipt receipt) {
            return "thanks";
        }
    }

    @Controller
    static class Relaying {
        private final Refunds refunds;

        Relaying(Refunds refunds) {
            this.refunds = refunds;
        }

        @MutationMapping
        public Receipt relay(@Argument String order, Principal user) {
            return refunds.refund(order);
        }
    }

    static class Refunds {
        private final Desk desk;

        Refunds(Desk desk) {
            this.desk = desk;
        }

        @Idempotent(key = "#order", mode = Mode.REPLAY)
        public Receipt refund(String order) {
            return new Receipt(desk.run());
        }
    }
}
