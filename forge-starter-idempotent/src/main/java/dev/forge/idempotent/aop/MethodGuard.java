package dev.forge.idempotent.aop;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.call.CallBatch;
import dev.forge.idempotent.call.CallFactory;
import dev.forge.idempotent.call.Execution;
import dev.forge.idempotent.call.FutureCall;
import dev.forge.idempotent.call.GuardedCall;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.call.ReactiveCall;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.spi.Batch;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.spi.EntryPoint;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration.Guard;
import dev.forge.idempotent.spi.Invocation;
import dev.forge.idempotent.spi.Policy;
import dev.forge.idempotent.spi.ReturnType;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.ResolvableType;

/** A guarded method. As a guard it is the end of the integrations' chain, and runs the call. */
final class MethodGuard implements GuardedMethod, Guard {

    /** The annotation's own settings, and the switch that stands in for those that are null. */
    record Switches(@Nullable Boolean enabled, @Nullable Boolean dryRun, GlobalSwitch global) {}

    final Operation operation;
    private final Declaration declaration;
    private final ReturnType returnType;
    private final MethodInputs inputs;
    private final CallFactory calls;
    private final Switches switches;
    private final List<Supplier<List<String>>> routes = new CopyOnWriteArrayList<>();
    private boolean batch;

    MethodGuard(
            Declaration declaration,
            Operation operation,
            ReturnType returnType,
            MethodInputs inputs,
            CallFactory calls,
            Switches switches) {
        this.declaration = declaration;
        this.operation = operation;
        this.returnType = returnType;
        this.inputs = inputs;
        this.calls = calls;
        this.switches = switches;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation, EntryPoint entry) throws Throwable {
        GuardedCall call;
        try {
            call = begin(invocation.getArguments(), entry);
        } catch (IdempotentException refusal) {
            return switch (style()) {
                case VALUE -> throw refusal;
                case FUTURE -> returnType.fromFuture(CompletableFuture.failedFuture(refusal));
                case MONO, FLUX ->
                    returnType.fromPublisher(ReactiveCall.error(refusal, style() == ReturnType.Style.MONO));
            };
        }
        return switch (style()) {
            case VALUE -> call.run(proceeding(invocation));
            case FUTURE -> returnType.fromFuture(FutureCall.run(call, later(invocation)));
            case MONO -> returnType.fromPublisher(ReactiveCall.mono(call, publishing(invocation)));
            case FLUX -> returnType.fromPublisher(ReactiveCall.flux(call, publishing(invocation)));
        };
    }

    @Override
    public GuardedCall begin(@Nullable Object[] arguments, EntryPoint entry) {
        return beginItem(arguments, null, entry);
    }

    @Override
    public GuardedCall beginItem(@Nullable Object[] arguments, @Nullable Object item, EntryPoint entry) {
        return calls.begin(operation, inputs.of(arguments, item), entry, isDryRun());
    }

    @Override
    public Batch newBatch() {
        return new CallBatch();
    }

    @Override
    public Invocation proceeding(MethodInvocation invocation) {
        return () -> InnerAdvice.announce(invocation).proceed();
    }

    @Override
    public Invocation proceeding(MethodInvocation invocation, @Nullable Object[] arguments) {
        return later(((ProxyMethodInvocation) invocation).invocableClone(arguments));
    }

    private Invocation publishing(MethodInvocation invocation) {
        ((ProxyMethodInvocation) invocation).setUserAttribute(InnerAdvice.RETURN_TYPE, returnType);
        Invocation method = later(invocation);
        return () -> returnType.toPublisher(method.run());
    }

    /** To run on any thread and any number of times. AspectJ advice looks the invocation up in a thread-local. */
    private static Invocation later(MethodInvocation invocation) {
        return () -> ExposeInvocationInterceptor.INSTANCE.invoke(
                InnerAdvice.announce(((ProxyMethodInvocation) invocation).invocableClone()));
    }

    @Override
    public Method method() {
        return declaration.method();
    }

    @Override
    public Class<?> beanClass() {
        return declaration.beanClass();
    }

    @Override
    public ResolvableType beanType() {
        return declaration.beanType();
    }

    @Override
    public Idempotent annotation() {
        return declaration.annotation();
    }

    @Override
    public boolean isImplicit() {
        return declaration.implicit();
    }

    @Override
    public boolean isEnabled() {
        return switches.enabled() != null
                ? switches.enabled()
                : switches.global().isOn(name());
    }

    @Override
    public boolean isDryRun() {
        return switches.dryRun() != null ? switches.dryRun() : switches.global().isDryRun(name());
    }

    @Override
    public IdempotentException report(IdempotentException refusal) {
        return calls.report(operation, EntryPoint.PLAIN, refusal, isDryRun());
    }

    @Override
    public void addRoutes(Supplier<List<String>> more) {
        routes.add(more);
    }

    Stream<String> routes() {
        return routes.stream().flatMap(each -> each.get().stream());
    }

    @Override
    public String name() {
        return operation.name();
    }

    @Override
    public String label() {
        return operation.rule().label();
    }

    @Override
    public Policy policy() {
        return operation.policy();
    }

    @Override
    public ReturnType returnType() {
        return returnType;
    }

    @Override
    public Type resultType() {
        return operation.resultType();
    }

    @Override
    public int maxResultBytes() {
        return calls.results().maxBytes();
    }

    @Override
    public boolean countsArguments() {
        return !inputs.counted.isEmpty();
    }

    @Override
    public @Nullable Object counted(@Nullable Object[] arguments) {
        return inputs.counted.select(arguments);
    }

    @Override
    public boolean isRunningHere() {
        return Completion.innermost() instanceof Execution outer
                && outer.call.operation.rule().equals(operation.rule());
    }

    @Override
    public boolean readsItem() {
        return inputs.readsItem();
    }

    @Override
    public void takeAsBatch() {
        batch = true;
    }

    boolean guards(MethodInvocation invocation) {
        try {
            return isEnabled() && inputs.meetsCondition(invocation.getArguments());
        } catch (RuntimeException failure) {
            if (!isDryRun()) {
                throw failure instanceof IdempotentException refusal ? report(refusal) : failure;
            }
            report(CallFactory.asRefusal(failure));
            return false;
        }
    }

    boolean isBatch() {
        return batch;
    }
}
