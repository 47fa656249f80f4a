package dev.forge.idempotent.autoconfigure;

import dev.forge.idempotent.aop.Declaration;
import dev.forge.idempotent.aop.DeclarationSource;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.ResourceHints;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.core.ResolvableType;

/**
 * Hints for guarded methods' arguments and results. They are hashed and stored by their fields, also those without a
 * getter, where Spring's binding hints stop.
 */
final class GuardedMethodHints implements BeanRegistrationAotProcessor {

    @Override
    public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
        DeclarationSource declarations =
                bean.getBeanFactory().getBeanProvider(DeclarationSource.class).getIfAvailable();
        List<Declaration> guarded = declarations == null ? List.of() : declarations.in(bean.getBeanClass());
        if (guarded.isEmpty()) {
            return null;
        }
        return (generation, code) -> {
            Walk walk = new Walk(
                    generation.getRuntimeHints().reflection(),
                    generation.getRuntimeHints().resources(),
                    new HashSet<>());
            guarded.forEach(declaration -> walk.method(declaration.method(), declaration.beanClass()));
        };
    }

    private record Walk(ReflectionHints hints, ResourceHints resources, Set<Object> seen) {

        void method(Method method, Class<?> beanClass) {
            hints.registerMethod(method, ExecutableMode.INVOKE);
            type(ResolvableType.forMethodReturnType(method, beanClass));
            for (int i = 0; i < method.getParameterCount(); i++) {
                type(ResolvableType.forMethodParameter(method, i, beanClass));
            }
        }

        private void type(ResolvableType type) {
            Class<?> raw = type.resolve();
            // A bound such as T extends Comparable<T> leads back to itself.
            if (raw == null || raw.isPrimitive() || !seen.add(List.of(type.getType(), raw))) {
                return;
            }
            if (raw.isArray()) {
                type(type.getComponentType());
                return;
            }
            Arrays.stream(type.getGenerics()).forEach(this::type);
            // SpEL calls getters and methods, also those of the JDK's types.
            hints.registerType(raw, MemberCategory.INVOKE_PUBLIC_METHODS);
            if (!raw.getName().startsWith("java.")) {
                members(raw);
            }
            type(type.getSuperType());
        }

        private void members(Class<?> type) {
            hints.registerType(type, MemberCategory.INVOKE_DECLARED_CONSTRUCTORS);
            // The hash reads the class file, to learn which fields are caches or start filled.
            resources.registerType(type);
            for (Field field : type.getDeclaredFields()) {
                boolean isStatic = Modifier.isStatic(field.getModifiers());
                // A Kotlin object is restored from its INSTANCE.
                if (!isStatic || field.getType() == type) {
                    hints.registerField(field);
                }
                if (!isStatic && !Modifier.isTransient(field.getModifiers())) {
                    type(ResolvableType.forField(field));
                }
            }
            if (type.isSealed()) {
                Arrays.stream(type.getPermittedSubclasses()).forEach(kind -> type(ResolvableType.forClass(kind)));
            }
        }
    }
}
