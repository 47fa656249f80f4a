package dev.forge.idempotent.aop;

import static dev.forge.idempotent.aop.AnnotationParser.refuseIf;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.support.Supertypes;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import org.springframework.context.annotation.Bean;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/** Refuses the places where a guard would do nothing, or the wrong thing. */
final class Placement {

    private static final String MOVE = "Move @Idempotent to a method of another bean, and call that from here.";

    private final Declaration declaration;
    private final Method method;
    private final Idempotent annotation;
    private final MergedAnnotations annotations;

    private Placement(Declaration declaration) {
        this.declaration = declaration;
        this.method = declaration.method();
        this.annotation = declaration.annotation();
        this.annotations = MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    }

    /** Throws {@link IllegalArgumentException} with the cause and the remedy. */
    static void check(Declaration declaration, boolean answerIsSeen) {
        Placement place = new Placement(declaration);
        place.checkContainersMethods();
        place.checkReachable();
        place.checkJobs();
        place.checkEndpoints(answerIsSeen);
    }

    private void checkContainersMethods() {
        refuseIf(
                annotations.isPresent(Bean.class),
                "it is a @Bean method, so the guard would stand around the making of the bean and not around its"
                        + " calls. Make the bean a class, and annotate its method.");
        boolean callback = has("jakarta.annotation.PostConstruct", "jakarta.annotation.PreDestroy")
                || overrides("org.springframework.beans.factory.InitializingBean", "afterPropertiesSet")
                || overrides("org.springframework.beans.factory.DisposableBean", "destroy");
        refuseIf(callback && !declaration.implicit(), "Spring calls it on the bean itself, past the proxy. " + MOVE);
        boolean runner = overrides("org.springframework.boot.CommandLineRunner", "run")
                || overrides("org.springframework.boot.ApplicationRunner", "run");
        refuseIf(
                runner && annotation.mode() != Mode.REPLAY,
                "it is a runner, so its rejection would stop the next start. Use Mode.REPLAY, which skips it.");
    }

    private void checkReachable() {
        int modifiers = method.getModifiers();
        int hindrances = modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        refuseIf(
                hindrances != 0,
                "it is " + Modifier.toString(hindrances) + ", so no proxy can guard it. Remove that modifier.");
        Class<?> beanClass = declaration.beanClass();
        refuseIf(
                !declaration.implicit()
                        && !Modifier.isPublic(modifiers)
                        && !Modifier.isProtected(modifiers)
                        && !method.getDeclaringClass().getPackageName().equals(beanClass.getPackageName()),
                "it is package-private in another package than the bean's, so no proxy can guard it. Make it public.");
    }

    private void checkJobs() {
        if (!annotation.key().isEmpty() || !annotation.keyGenerator().isEmpty()) {
            return;
        }
        String remedy = " Set a key that names one run, such as its date, or remove @Idempotent.";
        refuseIf(
                takes("org.quartz.JobExecutionContext")
                        || has("com.xxl.job.core.handler.annotation.XxlJob")
                        || overrides("com.xxl.job.core.handler.IJobHandler", "execute"),
                "it is a job and has no key, and its arguments do not tell one run from another." + remedy);
    }

    private void checkEndpoints(boolean answerIsSeen) {
        refuseIf(
                !answerIsSeen && takes("io.grpc.stub.StreamObserver"),
                "it answers through a StreamObserver, which the guard sees only in a generated gRPC method that Spring"
                        + " gRPC serves. " + MOVE);
        ResolvableType result = ResolvableType.forMethodReturnType(method, declaration.beanClass());
        refuseIf(
                isServerResponse(result)
                        || isServerResponse(result.getGeneric())
                        || takes("org.springframework.web.reactive.function.server.ServerRequest")
                        || takes("org.springframework.web.servlet.function.ServerRequest"),
                "it is a functional endpoint, whose error responses would count as done. " + MOVE);
        refuseIf(
                takes("jakarta.servlet.ServletResponse")
                        && Supertypes.isAny(
                                declaration.beanClass(),
                                "jakarta.servlet.Servlet",
                                "jakarta.servlet.Filter",
                                "org.springframework.web.HttpRequestHandler",
                                "org.springframework.web.servlet.mvc.Controller"),
                "it answers a request outside an annotated controller, unseen by the guard. " + MOVE);
        refuseIf(
                Proxy.isProxyClass(declaration.beanClass())
                        && has("org.springframework.messaging.rsocket.service.RSocketExchange"),
                "this bean is a client of the interface, and the guard belongs to the server. Move @Idempotent to the"
                        + " controller that implements it.");
    }

    private static boolean isServerResponse(ResolvableType type) {
        return Supertypes.isAny(
                type.toClass(),
                "org.springframework.web.servlet.function.ServerResponse",
                "org.springframework.web.reactive.function.server.ServerResponse");
    }

    private boolean has(String... names) {
        return Arrays.stream(names).anyMatch(annotations::isPresent);
    }

    private boolean takes(String type) {
        return Arrays.stream(method.getParameterTypes()).anyMatch(parameter -> Supertypes.isAny(parameter, type));
    }

    private boolean overrides(String type, String name) {
        return method.getName().equals(name)
                && Supertypes.isAny(declaration.beanClass(), type)
                && ClassUtils.hasMethod(
                        ClassUtils.resolveClassName(
                                type, declaration.beanClass().getClassLoader()),
                        name,
                        method.getParameterTypes());
    }
}
