package dev.forge.idempotent.it.ledger;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Counts the statements that an application makes on its DataSource. */
class CountedStatements implements BeanPostProcessor {

    private final AtomicInteger count = new AtomicInteger();

    int during(Runnable work) {
        int before = count.get();
        work.run();
        return count.get() - before;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof DataSource pool)) {
            return bean;
        }
        return new DelegatingDataSource(pool) {
            @Override
            public Connection getConnection() throws SQLException {
                ProxyFactory proxy = new ProxyFactory(super.getConnection());
                proxy.addAdvice((MethodInterceptor) call -> {
                    Object made = call.proceed();
                    count.addAndGet(made instanceof Statement ? 1 : 0);
                    return made;
                });
                return (Connection) proxy.getProxy();
            }
        };
    }
}
