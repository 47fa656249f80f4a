package dev.forge.idempotent.it.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.IdempotentTemplate.ItemResult;
import dev.forge.idempotent.KeyState;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.it.support.App;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.springframework.core.ParameterizedTypeReference;

class TemplateIT extends TwoInstances {

    private static final IdempotentOptions PAY = IdempotentOptions.named("pay").withExpire(Duration.ofHours(24));
    private static final ParameterizedTypeReference<List<Long>> IDS = new ParameterizedTypeReference<>() {};
    private static final ParameterizedTypeReference<String> TEXT = new ParameterizedTypeReference<>() {};

    static class Payments {
        @Idempotent(name = "pay", key = "#id", mode = Mode.REPLAY)
        List<Long> pay(long id) {
            return List.of(id);
        }
    }

    @Override
    App.Builder application() {
        return App.of(Payments.class);
    }

    private IdempotentTemplate here() {
        return one.bean(IdempotentTemplate.class);
    }

    private IdempotentTemplate there() {
        return two.bean(IdempotentTemplate.class);
    }

    private List<ItemResult<String>> each(List<String> items, Function<String, String> work) {
        return there().executeEach(PAY, items, item -> List.of(key, item), TEXT, work);
    }

    @Test
    void replaysAGenericResultAndComparesFingerprints() {
        assertThat(here().execute(PAY, key, 5, IDS, () -> List.of(1L))).containsExactly(1L);
        assertThat(there().execute(PAY, key, 5, IDS, List::of)).containsExactly(1L);
        assertRefused("conflict", () -> there().execute(PAY, key, 6, IDS, List::of));
        assertRefused("duplicate", () -> there().execute(PAY.withMode(Mode.REJECT), key, 5, IDS, List::of));
    }

    @Test
    void refusalInsideAnItemsCallbackIsPassedOnUnderALockThatIsAlreadyHeld() {
        IdempotentOptions lock = IdempotentOptions.named("lock").withMode(Mode.EXCLUSIVE);
        here().execute(PAY, key, 5, IDS, List::of);
        Function<String, List<Long>> conflicting = item -> here().execute(PAY, key, 6, IDS, List::of);
        here().execute(lock, key, null, TEXT, () -> {
            assertRefused("conflict", () -> here().executeEach(lock, List.of(key), item -> item, IDS, conflicting));
            return "";
        });
    }

    record Order(String no) {}

    record Receipt(int number) {}

    private Receipt charge(Order order) {
        assertThat(order.no()).isEqualTo(key);
        return new Receipt(runs.run());
    }

    @Test
    void runsACallbackOnceOverTwoInstances() {
        Order order = new Order(key);
        IdempotentOptions pay = IdempotentOptions.named("pay");
        for (IdempotentTemplate template : List.of(here(), there())) {
            template.execute(pay, order.no(), order, Receipt.class, () -> charge(order));
        }
        assertThat(runs.count()).isOne();
    }

    @Test
    void sharesKeysWithAnAnnotationOfTheSameName() {
        long id = System.nanoTime();
        one.bean(Payments.class).pay(id);
        assertThat(there().execute(PAY, id, id, IDS, List::of)).containsExactly(id);
        assertThat(there().find(PAY, Long.toString(id))).contains(KeyState.DONE);
    }

    @Test
    void findsAKeyAndForgetsItOnceItsCallHasEnded() {
        assertThat(there().find(PAY, key)).isEmpty();
        var first = held(() -> here().execute(PAY, key, null, Integer.class, runs::run));
        assertThat(there().find(PAY, key)).contains(KeyState.RUNNING);
        assertThat(there().forget(PAY, key)).isFalse();
        gate.countDown();
        assertThat(first.join()).isOne();
        assertThat(there().forget(PAY, key)).isTrue();
        assertThat(here().execute(PAY, key, null, Integer.class, runs::run)).isEqualTo(2);
    }

    @Test
    void listRunsEachNewItemOnceAndReportsTheRest() {
        here().execute(PAY, List.of(key, "old"), "old", String.class, () -> "stored");
        var busy = held(() -> here().execute(PAY, List.of(key, "busy"), "busy", Integer.class, runs::run));
        var results = each(List.of("a", "old", "busy", "a", "b"), item -> item + runs.run());
        assertThat(results).extracting(ItemResult::value).containsExactly("a2", "stored", null, "a2", "b3");
        assertThat(results).extracting(ItemResult::executed).containsExactly(true, false, false, false, true);
        assertThat(results.get(2).refusal().code()).isEqualTo("in_progress");
        gate.countDown();
        assertThat(busy.join()).isOne();
    }

    @Test
    void failureInAListKeepsWhatRanAndFreesTheRest() {
        List<String> items = List.of("1", "x", "3");
        assertThatThrownBy(() -> each(items, item -> "first " + Integer.parseInt(item)))
                .isInstanceOf(NumberFormatException.class);
        assertThat(each(items, item -> "second"))
                .extracting(ItemResult::value)
                .containsExactly("first 1", "second", "second");
    }
}
