package dev.forge.idempotent.rpc.feign;

import dev.forge.idempotent.rpc.Attempt;
import feign.InvocationHandlerFactory;
import feign.Target;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.springframework.util.ReflectionUtils;

/**
 * Takes a retried method's attempt from the thread that calls a Feign client to the one that sends the request, which
 * behind Spring Cloud's circuit breaker is a pool's. The array of arguments is all that passes between the two.
 */
record AttemptHandover(InvocationHandlerFactory factory) implements InvocationHandlerFactory {

    @Override
    @SuppressWarnings({"rawtypes", "ReferenceEquality"}) // As Feign declares it.
    public InvocationHandler create(Target target, Map<Method, MethodHandler> dispatch) {
        Map<Object[], Attempt> byArguments = Collections.synchronizedMap(new WeakHashMap<>());
        Map<Method, MethodHandler> senders = new LinkedHashMap<>();
        dispatch.forEach((method, sender) -> senders.put(method, arguments -> {
            Attempt attempt = byArguments.get(arguments);
            return attempt == null ? sender.invoke(arguments) : attempt.run(() -> sender.invoke(arguments));
        }));
        InvocationHandler handler = factory.create(target, senders);
        return (proxy, method, arguments) -> {
            // Feign's handlers know an equal client by the class of its handler, which is ours.
            if (ReflectionUtils.isEqualsMethod(method)) {
                return proxy == arguments[0];
            }
            Attempt attempt = Attempt.current();
            if (attempt == null) {
                return handler.invoke(proxy, method, arguments);
            }
            Object[] own = arguments == null ? new Object[0] : arguments.clone();
            byArguments.put(own, attempt);
            return handler.invoke(proxy, method, own);
        };
    }
}
