package dev.forge.idempotent.key;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.MethodResolver;
import org.springframework.expression.PropertyAccessor;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.TypeLocator;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.support.ReflectivePropertyAccessor;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** One evaluation's variables, over resolvers that are shared because they cache what they find. */
final class Variables extends StandardEvaluationContext {

    private final StandardEvaluationContext shared;
    private final Map<String, Integer> positions;
    private final @Nullable Object[] values;

    Variables(StandardEvaluationContext shared, Map<String, Integer> positions, @Nullable Object[] values) {
        this.shared = shared;
        this.positions = positions;
        this.values = values;
    }

    static StandardEvaluationContext shared(BeanFactory beans) {
        StandardEvaluationContext shared = new StandardEvaluationContext();
        shared.setBeanResolver(new BeanFactoryResolver(beans));
        shared.setPropertyAccessors(List.of(new MapEntries(), new ReflectivePropertyAccessor()));
        return shared;
    }

    @Override
    public @Nullable Object lookupVariable(String name) {
        return values[Objects.requireNonNull(positions.get(name))];
    }

    @Override
    public @Nullable BeanResolver getBeanResolver() {
        return shared.getBeanResolver();
    }

    @Override
    public List<PropertyAccessor> getPropertyAccessors() {
        return shared.getPropertyAccessors();
    }

    @Override
    public List<MethodResolver> getMethodResolvers() {
        return shared.getMethodResolvers();
    }

    @Override
    public TypeLocator getTypeLocator() {
        return shared.getTypeLocator();
    }

    @Override
    public TypeConverter getTypeConverter() {
        return shared.getTypeConverter();
    }

    /** Reads a map's keys as properties. Unlike with Spring's own accessor, a key that is absent is null. */
    private static final class MapEntries extends ReflectivePropertyAccessor {

        MapEntries() {
            super(false);
        }

        @Override
        public Class<?>[] getSpecificTargetClasses() {
            return new Class<?>[] {Map.class};
        }

        @Override
        public boolean canRead(EvaluationContext context, @Nullable Object target, String name) {
            return target instanceof Map;
        }

        @Override
        public TypedValue read(EvaluationContext context, @Nullable Object target, String name) {
            return new TypedValue(((Map<?, ?>) Objects.requireNonNull(target)).get(name));
        }

        @Override
        public PropertyAccessor createOptimalAccessor(EvaluationContext context, @Nullable Object target, String name) {
            return this;
        }
    }
}
