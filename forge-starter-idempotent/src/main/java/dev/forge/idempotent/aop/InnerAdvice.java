package dev.forge.idempotent.aop;

import dev.forge.idempotent.call.Execution;
import dev.forge.idempotent.call.GuardedCall;
import dev.forge.idempotent.call.Ledger;
import dev.forge.idempotent.call.LedgerRow;
import dev.forge.idempotent.call.ReactiveCall;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.ReturnType;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** The advice next to the method, inside {@code @Transactional}: it sees what the method did and in which transaction. */
record InnerAdvice(Supplier<Ledger> ledger) implements MethodInterceptor {

    /** The attribute of an invocation whose method returns a reactive type. */
    static final String RETURN_TYPE = ReturnType.class.getName();

    /** The attribute that holds an invocation's {@link Execution}. */
    static final String COMPLETION = Completion.class.getName();

    /** Ties the current call to its invocation, because advice in between may go on on another thread. */
    static MethodInvocation announce(MethodInvocation invocation) {
        ((ProxyMethodInvocation) invocation).setUserAttribute(COMPLETION, Execution.entering());
        return invocation;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        if (!(((ProxyMethodInvocation) invocation).getUserAttribute(COMPLETION) instanceof Execution completion)) {
            return invocation.proceed();
        }
        Invocation method = () -> Completion.asCurrent(completion, invocation::proceed);
        GuardedCall call = completion.call;
        completion.transaction().declaredBy(invocation.getMethod(), invocation.getThis());
        Object value = completion
                .transaction()
                .watch(call.operation.ledger() ? () -> LedgerRow.around(ledger.get(), completion, method) : method);
        if (value instanceof CompletionStage || value instanceof Future) {
            completion.goesOn();
        }
        if (((ProxyMethodInvocation) invocation).getUserAttribute(RETURN_TYPE) instanceof ReturnType type) {
            return type.fromPublisher(ReactiveCall.watch(type.toPublisher(value), completion));
        }
        return value;
    }
}
