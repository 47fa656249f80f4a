package dev.forge.idempotent.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.forge.idempotent.spi.ReturnType;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.SubmissionPublisher;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import reactor.core.publisher.ConnectableFlux;

class ReturnTypeTest {

    public static class Promise<T> extends CompletableFuture<T> {}

    public static class PromisedText extends Promise<String> {}

    public static class Tracked extends CompletableFuture<String> {
        String trackingNumber;
    }

    interface Orders {
        FutureTask<String> task();

        Tracked tracked();

        ConnectableFlux<String> connectable();

        SubmissionPublisher<String> submitted();

        Callable<String> callable();

        DeferredResult<String> deferred();

        SseEmitter emitter();

        @PostMapping
        DeferredResult<String> handler();

        Promise<List<String>> promise();

        PromisedText text();
    }

    @ParameterizedTest
    @ValueSource(strings = {"task", "tracked", "connectable", "submitted", "callable", "deferred", "emitter"})
    void asynchronousTypeThatNothingAdaptsIsRefused(String method) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> of(method))
                .withMessageContainingAll("cannot be followed", "Return a CompletableFuture");
    }

    @Test
    void typeOfMvcIsForItsHandlersAlone() {
        assertThat(of("handler").style()).isEqualTo(ReturnType.Style.VALUE);
        assertThatIllegalArgumentException().isThrownBy(of("handler")::checkOutsideMvc);
    }

    @Test
    void subclassOfAFutureYieldsWhatItPassesOn() {
        assertThat(of("promise").resultType(Orders.class).getTypeName()).isEqualTo("java.util.List<java.lang.String>");
        assertThat(of("text").resultType(Orders.class)).isEqualTo(String.class);
    }

    private static ReturnType of(String method) {
        return new ReturnType(ReflectionUtils.findMethod(Orders.class, method));
    }
}
