package dev.forge.idempotent.rpc.grpc;

import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.spi.Request;
import dev.forge.idempotent.support.Futures;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.ServiceDescriptor;
import io.grpc.stub.StreamObserver;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Gives a unary method the key and the caller of its call. Its result is the message that it sends to its observer. */
final class GrpcIntegration implements Integration, Request.Source {

    private static final String BIND = "bindService";

    private final ListableBeanFactory beans;
    private final Executor answering = Futures.pool("grpc");

    GrpcIntegration(ListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public @Nullable Request current() {
        return ServedCall.CURRENT.get();
    }

    @Override
    public boolean leavesAlone(Method method) {
        return method.getName().equals(BIND) && BindableService.class.isAssignableFrom(method.getDeclaringClass());
    }

    @Override
    public @Nullable Type answerType(Method method, Class<?> beanClass) {
        MethodDescriptor<?, ?> rpc = describe(method, beanClass);
        if (rpc == null) {
            return null;
        }
        Assert.isTrue(
                rpc.getType() == MethodDescriptor.MethodType.UNARY,
                "it is a streaming gRPC method, which has no one request and answer. Call a guarded method of another"
                        + " bean for each message.");
        return ResolvableType.forMethodParameter(method, 1, beanClass)
                .getGeneric()
                .toClass();
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        MethodDescriptor<?, ?> rpc = describe(method.method(), method.beanClass());
        if (rpc == null) {
            return next;
        }
        check(method);
        method.addRoutes(() -> List.of(rpc.getFullMethodName()));
        return (invocation, outer) -> {
            ServedCall current = ServedCall.current();
            boolean served =
                    current != null && current.target().equals(rpc.getFullMethodName()) && !method.isRunningHere();
            @Nullable Object[] arguments = invocation.getArguments();
            @SuppressWarnings("unchecked") // It gets only the messages that the method has sent to it.
            StreamObserver<Object> client = (StreamObserver<Object>) Objects.requireNonNull(arguments[1]);
            HeldReply reply = new HeldReply(client);
            UnaryEntry entry = new UnaryEntry(served ? current : null, reply);
            arguments[1] = reply;
            try {
                next.invoke(invocation, entry);
            } catch (IdempotentException refusal) {
                // Under @Async nobody would catch it, and the client would wait until its deadline.
                client.onError(RefusalStatus.of(refusal));
                return null;
            } finally {
                arguments[1] = client;
            }
            entry.sendWhenSettled(answering);
            return null;
        };
    }

    private void check(GuardedMethod method) {
        Assert.isTrue(
                !method.annotation().ledger(),
                "the ledger needs a method whose work ends when it returns, and a gRPC method may answer later. Move"
                        + " ledger = true to the @Transactional method that does the work.");
        // The server calls whichever object bindService ran on, and only a final one runs on the proxy.
        Method bind = ClassUtils.getMethodIfAvailable(method.beanClass(), BIND);
        Assert.isTrue(
                bind == null || Modifier.isFinal(bind.getModifiers()),
                "its bindService is not final, so the server would call the bean past its proxy. Make it final.");
        Assert.isTrue(
                beans.getBeansOfType(BindableService.class, false, false).values().stream()
                        .filter(AopUtils::isJdkDynamicProxy)
                        .noneMatch(bean -> AopProxyUtils.ultimateTargetClass(bean) == method.beanClass()),
                "its bean has an interface proxy, which the gRPC server would pass by. Set"
                        + " spring.aop.proxy-target-class=true.");
    }

    /** A unary method and a server stream have the same signature, so this asks the generated service descriptor. */
    private static @Nullable MethodDescriptor<?, ?> describe(Method method, Class<?> beanClass) {
        if (!Arrays.asList(method.getParameterTypes()).contains(StreamObserver.class)) {
            return null;
        }
        return Stream.concat(
                        Stream.<Class<?>>iterate(beanClass, Objects::nonNull, Class::getSuperclass),
                        ClassUtils.getAllInterfacesForClassAsSet(beanClass).stream())
                .filter(type -> ClassUtils.hasMethod(type, method.getName(), method.getParameterTypes()))
                .flatMap(type -> Stream.ofNullable(type.getEnclosingClass()))
                .flatMap(outer -> Stream.ofNullable(ClassUtils.getStaticMethod(outer, "getServiceDescriptor")))
                .map(getter -> ReflectionUtils.invokeMethod(getter, null))
                .flatMap(found ->
                        found instanceof ServiceDescriptor service ? service.getMethods().stream() : Stream.empty())
                .filter(rpc -> letters(rpc.getBareMethodName()).equalsIgnoreCase(letters(method.getName())))
                .findFirst()
                .orElse(null);
    }

    /** The generator turns {@code Pay_bill} into {@code payBill}, and {@code Import} into {@code import_}. */
    private static String letters(@Nullable String name) {
        return String.valueOf(name).replace("_", "");
    }
}
