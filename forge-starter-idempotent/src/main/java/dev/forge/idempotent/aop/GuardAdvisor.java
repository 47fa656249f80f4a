package dev.forge.idempotent.aop;

import dev.forge.idempotent.spi.EntryPoint;
import java.util.Objects;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.DefaultPointcutAdvisor;

/** The aspect. It looks the guards up late, because beans that an advisor needs early miss their own proxies. */
public final class GuardAdvisor extends DefaultPointcutAdvisor {

    private static final long serialVersionUID = 1;

    public GuardAdvisor(DeclarationSource declarations, Supplier<GuardRegistry> guards, int order) {
        super(declarations, (MethodInterceptor) invocation -> guards.get()
                .of(
                        invocation.getMethod(),
                        Objects.requireNonNull(invocation.getThis()).getClass())
                .invoke(invocation, EntryPoint.PLAIN));
        setOrder(order);
    }
}
