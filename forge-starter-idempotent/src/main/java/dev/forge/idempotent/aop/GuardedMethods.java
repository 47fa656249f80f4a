package dev.forge.idempotent.aop;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;

/**
 * Which methods the application guards, so that the starter leaves Spring's own beans alone where it has no work. A
 * post-processor may inject this bean.
 */
public final class GuardedMethods {

    private record Waiting(BiPredicate<Method, Class<?>> test, Runnable action) {

        boolean runIfAnyOf(List<Declaration> methods) {
            boolean found = methods.stream().anyMatch(each -> test.test(each.method(), each.beanClass()));
            if (found) {
                action.run();
            }
            return found;
        }
    }

    private final DeclarationSource declarations;
    private final List<Declaration> known = new ArrayList<>();
    private final List<Waiting> waiting = new ArrayList<>();
    private final List<Runnable> waitingForUse = new ArrayList<>();
    private volatile boolean inUse;

    public GuardedMethods(DeclarationSource declarations) {
        this.declarations = declarations;
    }

    /** Whether a bean of this class has any. */
    public boolean existIn(Class<?> beanClass) {
        return !declarations.in(beanClass).isEmpty();
    }

    /**
     * Runs the action once, as soon as a guarded method and its bean's class pass the test. Beans that are made during
     * the start count when they are made, and lazy beans and prototypes when the start ends.
     */
    public synchronized void whenAny(BiPredicate<Method, Class<?>> test, Runnable action) {
        Waiting added = new Waiting(test, action);
        if (!added.runIfAnyOf(known)) {
            waiting.add(added);
        }
    }

    /** Whether the application has a guarded method, or has asked for the template or the token service. */
    public boolean isInUse() {
        return inUse;
    }

    /** Runs the action as soon as {@link #isInUse} is true. */
    public synchronized void whenInUse(Runnable action) {
        if (inUse) {
            action.run();
        } else {
            waitingForUse.add(action);
        }
    }

    public synchronized void noteInUse() {
        inUse = true;
        waitingForUse.forEach(Runnable::run);
        waitingForUse.clear();
    }

    /** Takes in the guarded methods of a class, and returns them. */
    List<Declaration> addAllIn(Class<?> beanClass) {
        List<Declaration> found = declarations.in(beanClass);
        synchronized (this) {
            known.addAll(found);
            waiting.removeIf(each -> each.runIfAnyOf(found));
        }
        if (!found.isEmpty()) {
            noteInUse();
        }
        return found;
    }
}
