package dev.forge.idempotent.messaging.rabbit;

import dev.forge.idempotent.messaging.PrivateFields;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.support.MessagePropertiesConverter;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ErrorHandler;
import org.springframework.util.ReflectionUtils;

/**
 * All that is reached in Spring AMQP by name: three protected getters, a field, and an exception that has moved. To make one of
 * these checks that each is there.
 */
final class SpringAmqp {

    private final Method adviceChain = getter(AbstractMessageListenerContainer.class, "getAdviceChain");
    private final Method transactionManager = getter(AbstractMessageListenerContainer.class, "getTransactionManager");
    private final Method propertiesConverter = getter(RabbitTemplate.class, "getMessagePropertiesConverter");
    private final Constructor<?> listenerFailure = Stream.of(
                    "org.springframework.amqp.listener.ListenerExecutionFailedException",
                    "org.springframework.amqp.rabbit.support.ListenerExecutionFailedException")
            .filter(name -> ClassUtils.isPresent(name, Message.class.getClassLoader()))
            .map(name -> ClassUtils.resolveClassName(name, Message.class.getClassLoader()))
            .<Constructor<?>>flatMap(type -> Stream.ofNullable(
                    ClassUtils.getConstructorIfAvailable(type, String.class, Throwable.class, Message[].class)))
            .findFirst()
            .orElseThrow(() -> missing("ListenerExecutionFailedException"));

    Advice[] adviceOf(AbstractMessageListenerContainer container) {
        return (Advice[]) Objects.requireNonNull(ReflectionUtils.invokeMethod(adviceChain, container));
    }

    @Nullable
    Object transactionManagerOf(AbstractMessageListenerContainer container) {
        return ReflectionUtils.invokeMethod(transactionManager, container);
    }

    /** Spring AMQP 3.1 has no getter. */
    @Nullable
    ErrorHandler errorHandlerOf(AbstractMessageListenerContainer container) {
        return ClassUtils.hasMethod(AbstractMessageListenerContainer.class, "getErrorHandler")
                ? container.getErrorHandler()
                : (ErrorHandler) PrivateFields.read(container, "errorHandler");
    }

    /** Null for a mock. */
    @Nullable
    MessagePropertiesConverter converterOf(RabbitTemplate template) {
        return (MessagePropertiesConverter) ReflectionUtils.invokeMethod(propertiesConverter, template);
    }

    RuntimeException listenerFailure(Throwable cause, Message message) {
        return (RuntimeException)
                BeanUtils.instantiateClass(listenerFailure, cause.getMessage(), cause, new Message[] {message});
    }

    private static Method getter(Class<?> type, String name) {
        Method getter = ReflectionUtils.findMethod(type, name);
        if (getter == null) {
            throw missing(type.getSimpleName() + "." + name + "()");
        }
        ReflectionUtils.makeAccessible(getter);
        return getter;
    }

    private static IllegalStateException missing(String member) {
        return new IllegalStateException("@Idempotent cannot work with this version of Spring AMQP, which has no "
                + member + ". Use the version that Spring Boot manages, or a newer starter.");
    }
}
