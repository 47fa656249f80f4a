package dev.forge.benchmarks;

import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.IdempotentTokenService;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The other ways to guard a call. */
final class InterfaceSuite {

    private InterfaceSuite() {}

    static void run(Bench bench) throws Exception {
        Load load = Load.of(64);
        Orders orders = bench.orders;
        IdempotentTemplate template = bench.guarded.getBean(IdempotentTemplate.class);
        IdempotentTokenService tokens = bench.guarded.getBean(IdempotentTokenService.class);
        IdempotentOptions pay = IdempotentOptions.named("pay");
        Function<Order, Receipt> templated =
                order -> template.execute(pay, order.no(), order, Receipt.class, () -> bench.executions.run(order));
        new Turns("first calls, 64 threads", "calls/s")
                .reference("baseline", () -> CallSuite.firstCalls(bench, load, bench.baseline::pay))
                .reference("one command", () -> CallSuite.firstCalls(bench, load, bench.oneCommand::pay))
                .side("REJECT with a derived key", () -> CallSuite.firstCalls(bench, load, orders::reject))
                .side("EXCLUSIVE", () -> CallSuite.firstCalls(bench, load, orders::exclusive, 0))
                .side("template", () -> CallSuite.firstCalls(bench, load, templated))
                .side(
                        "CompletableFuture",
                        () -> CallSuite.firstCalls(
                                bench, load, order -> orders.future(order).join()))
                .side(
                        "a token issued and spent",
                        () -> CallSuite.firstCalls(bench, load, order -> orders.withToken(tokens.issue(), order), 2))
                .run();
        new Turns("first Mono calls, 256 at a time", "calls/s")
                .side("ours", () -> reactive(bench, orders::mono))
                .reference("baseline", () -> reactive(bench, bench.baseline::mono))
                .reference("one command", () -> reactive(bench, bench.oneCommand::mono))
                .warmUps(4)
                .run();
    }

    private static double reactive(Bench bench, Function<Order, Mono<Receipt>> side) {
        bench.reset();
        long started = System.nanoTime();
        long calls = Flux.<Order>generate(sink -> sink.next(Order.next()))
                .takeWhile(order -> System.nanoTime() - started < Load.TURN.toNanos())
                .flatMap(side, 256)
                .subscribeOn(Schedulers.parallel(), false)
                .count()
                .blockOptional()
                .orElseThrow();
        double rate = new Load.Done(calls, (System.nanoTime() - started) / 1e9).rate();
        bench.check(calls, calls);
        return rate;
    }
}
