package dev.forge.idempotent.web.graphql;

import static org.springframework.core.annotation.AnnotatedElementUtils.findMergedAnnotation;
import static org.springframework.core.annotation.AnnotatedElementUtils.hasAnnotation;

import dev.forge.idempotent.spi.GuardedMethod;
import dev.forge.idempotent.spi.Integration;
import dev.forge.idempotent.spi.ReturnType;
import graphql.schema.DataFetchingEnvironment;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.graphql.data.method.annotation.BatchMapping;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.graphql.data.method.annotation.SchemaMapping;

/** Gives the method of a mutation field the key and the caller of its request. */
final class GraphQlIntegration implements Integration {

    private final Map<String, ReturnType.Style> guardedFields = new ConcurrentHashMap<>();

    private final List<String> keyHeaders;

    GraphQlIntegration(List<String> keyHeaders) {
        this.keyHeaders = keyHeaders;
    }

    /** How the field's method ends; null if it is not guarded. */
    ReturnType.@Nullable Style styleOf(DataFetchingEnvironment field) {
        return guardedFields.get(coordinates(field));
    }

    /** Queries and field resolvers only read, and must run each time, also for the fields of a replayed result. */
    @Override
    public boolean leavesAlone(Method method) {
        SchemaMapping mapping = findMergedAnnotation(method, SchemaMapping.class);
        return mapping == null
                ? hasAnnotation(method, BatchMapping.class) || hasAnnotation(method, GraphQlExceptionHandler.class)
                : !typeName(mapping, method, method.getDeclaringClass()).contains("Mutation");
    }

    @Override
    public Guard adapt(GuardedMethod method, Guard next) {
        SchemaMapping mapping = findMergedAnnotation(method.method(), SchemaMapping.class);
        if (mapping == null) {
            return next;
        }
        String own = typeName(mapping, method.method(), method.beanClass()) + "."
                + (mapping.field().isEmpty() ? method.method().getName() : mapping.field());
        guardedFields.put(own, method.style());
        method.addRoutes(() -> List.of(own));
        return (invocation, entry) -> {
            DataFetchingEnvironment field = MutationInstrumentation.currentField();
            if (field == null || !own.equals(coordinates(field)) || method.isRunningHere()) {
                return next.invoke(invocation, entry);
            }
            StreamedList list = method.style() == ReturnType.Style.FLUX ? new StreamedList() : null;
            Object answer = next.invoke(invocation, new MutationEntry(method, own, keyHeaders, field, list));
            ReturnType type = method.returnType();
            return list != null && type.toPublisher(answer) instanceof Publisher<?> stream
                    ? type.fromPublisher(list.orReplayed(stream))
                    : answer;
        };
    }

    private static String coordinates(DataFetchingEnvironment field) {
        return field.getExecutionStepInfo().getObjectType().getName() + "."
                + field.getField().getName();
    }

    /** The method's mapping names the type, or else its class's does, or else the parameter that takes the parent. */
    private static String typeName(SchemaMapping mapping, Method method, Class<?> controller) {
        SchemaMapping named =
                mapping.typeName().isEmpty() ? findMergedAnnotation(controller, SchemaMapping.class) : mapping;
        if (named != null && !named.typeName().isEmpty()) {
            return named.typeName();
        }
        return method.getParameterCount() == 0 ? "" : method.getParameterTypes()[0].getSimpleName();
    }
}
