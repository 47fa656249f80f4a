package dev.forge.idempotent.it.web;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.web.reactive.ReactiveTokenService;
import dev.forge.idempotent.web.reactive.RequestWork;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.http.ResponseCookie;
import org.springframework.http.codec.multipart.FilePart;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.method.configuration.EnableReactiveMethodSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The part of the shop that is WebFlux's own. */
@Configuration(proxyBeanMethods = false)
@EnableReactiveMethodSecurity
class ReactiveShop {

    @Bean
    ReactiveAuthenticationManager anybody() {
        return login -> Mono.just(UsernamePasswordAuthenticationToken.authenticated(login.getName(), null, List.of()));
    }

    @Bean
    SecurityWebFilterChain security(ServerHttpSecurity http) {
        return http.csrf(csrf -> csrf.disable())
                .httpBasic(Customizer.withDefaults())
                .build();
    }

    /** Gives each request an id, and times a hurried one out as soon as its work has begun. */
    @Bean
    @Order(0)
    WebFilter requestId(Desk desk) {
        return (exchange, chain) -> {
            ServerHttpResponse response = exchange.getResponse();
            response.getHeaders().set("X-Request-Id", exchange.getRequest().getId());
            if (exchange.getRequest().getHeaders().getFirst("X-Hurry") == null) {
                return chain.filter(exchange);
            }
            return chain.filter(exchange)
                    .timeout(Flux.interval(Duration.ofMillis(10)).filter(tick -> desk.runs() > 0), Mono.defer(() -> {
                        response.setRawStatusCode(504);
                        return response.setComplete();
                    }));
        };
    }

    @Controller
    static class Pages {

        private final Desk desk;
        private final Payments payments;
        private final ReactiveTokenService tokens;

        Pages(Desk desk, Payments payments, ReactiveTokenService tokens) {
            this.desk = desk;
            this.payments = payments;
            this.tokens = tokens;
        }

        @Idempotent
        @PostMapping("/csv")
        public Mono<Void> csv(ServerHttpResponse response) {
            response.getHeaders().set("Content-Type", "text/csv;charset=GBK");
            response.addCookie(ResponseCookie.from("session", "secret").build());
            return response.writeWith(Flux.concat(
                            Mono.just("订单,"), Mono.fromFuture(desk).map(String::valueOf))
                    .map(text -> response.bufferFactory().allocateBuffer(16).write(text, Charset.forName("GBK"))));
        }

        @Idempotent
        @PostMapping("/upload")
        @ResponseBody
        public Mono<String> upload(@RequestPart FilePart file) {
            return file.content()
                    .reduce(0, (size, buffer) -> size + buffer.readableByteCount())
                    .zipWith(Mono.fromFuture(desk), (size, run) -> run + ":" + size);
        }

        @Idempotent
        @PostMapping("/raw")
        @ResponseBody
        public int raw(ServerWebExchange exchange) {
            return desk.run();
        }

        @Idempotent
        @PostMapping("/late-body")
        @ResponseBody
        public Mono<String> lateBody(@RequestBody Mono<Orders.Order> order) {
            return order.zipWith(Mono.fromFuture(desk), (read, run) -> read.item() + run);
        }

        @PostMapping("/unguarded/elsewhere")
        @ResponseBody
        public Mono<Integer> elsewhere() {
            return Mono.fromCallable(() -> payments.charge("book")).subscribeOn(Schedulers.boundedElastic());
        }

        @PostMapping("/unguarded/blocking")
        @ResponseBody
        public Mono<Integer> blocking() {
            return RequestWork.fromCallable(() -> payments.charge("book"));
        }

        @PostMapping("/unguarded/notice")
        @ResponseBody
        public Mono<Integer> notice(ServerWebExchange exchange) {
            return payments.notified(exchange);
        }

        @PostMapping("/page-token")
        @ResponseBody
        public Mono<String> token() {
            return tokens.issue();
        }
    }
}
