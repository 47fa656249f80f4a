package dev.forge.idempotent.aop;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.call.CallFactory;
import dev.forge.idempotent.call.Defaults;
import dev.forge.idempotent.call.Operation;
import dev.forge.idempotent.codec.BinaryResultCodec;
import dev.forge.idempotent.engine.GlobalSwitch;
import dev.forge.idempotent.key.Expression;
import dev.forge.idempotent.key.KeyRule;
import dev.forge.idempotent.spi.ReturnType;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.env.Environment;

/** Turns a declaration into an operation, or throws {@link IllegalArgumentException} with the cause and the remedy. */
public final class AnnotationParser {

    private final CallFactory calls;
    private final Defaults defaults;
    private final Environment environment;
    private final BeanFactory beans;

    public AnnotationParser(CallFactory calls, Defaults defaults, Environment environment, BeanFactory beans) {
        this.calls = calls;
        this.defaults = defaults;
        this.environment = environment;
        this.beans = beans;
    }

    /** SpEL on {@code #result}, or null for no text. */
    public static @Nullable Expression unless(String attribute, String text, BeanFactory beans) {
        return text.isBlank() ? null : new Expression(attribute, text, "a result", Map.of("result", 0), beans);
    }

    /** {@code answerType} is that of an answer which the method gives through a parameter. */
    MethodGuard parse(Declaration declaration, @Nullable Type answerType, GlobalSwitch globalSwitch) {
        Placement.check(declaration, answerType != null);
        Idempotent annotation = declaration.annotation();
        ReturnType returnType = new ReturnType(declaration.method());
        Type resultType = answerType != null ? answerType : declaration.resultType(returnType);
        checkAttributes(annotation);
        if (annotation.mode() == Mode.REPLAY) {
            String why = returnType.style() == ReturnType.Style.FLUX
                    ? "it is a stream"
                    : BinaryResultCodec.whyNotReplayable(resultType);
            refuseIf(why != null, "its result cannot be replayed: " + why + ". Use Mode.REJECT, or return a value.");
            // A handler replays its rendered response, whatever it returns.
            String never = returnType.isMapped() ? null : calls.results().whyNeverStored(resultType);
            refuseIf(
                    never != null,
                    "its result can never be stored: " + never
                            + ". Return another type, declare a ResultCodec bean, or use Mode.REJECT.");
        }
        String name = annotation.name().isBlank() ? declaration.signature() : annotation.name();
        KeyRule rule = calls.keys()
                .rule(
                        name,
                        declaration.label(),
                        annotation.source(),
                        annotation.scope(),
                        annotation.mode() != Mode.EXCLUSIVE);
        Duration expire = duration("expire", annotation.expire());
        Operation operation = new Operation(
                name,
                annotation.name().isBlank() ? calls.keys().unnamed(rule, name, declaration.lastingSignature()) : rule,
                annotation.mode(),
                defaults.with(
                        expire,
                        duration("lease", annotation.lease()),
                        duration("waitFor", annotation.waitFor()),
                        annotation.onUnavailable()),
                expire != null,
                resultType,
                unless("unless", annotation.unless(), beans),
                List.of(annotation.keepOn()),
                environment.resolveRequiredPlaceholders(annotation.message()),
                annotation.ledger());
        var switches = new MethodGuard.Switches(
                flag("enabled", annotation.enabled()), flag("dryRun", annotation.dryRun()), globalSwitch);
        return new MethodGuard(
                declaration, operation, returnType, new MethodInputs(declaration, resultType, beans), calls, switches);
    }

    /** The annotation's own answer, or null to follow the switch. */
    @Nullable
    Boolean flag(String attribute, String written) {
        String text = environment.resolveRequiredPlaceholders(written).strip();
        boolean known = text.isEmpty() || text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false");
        refuseIf(!known, attribute + " is '" + text + "'. Set it to true or false.");
        return text.isEmpty() ? null : Boolean.valueOf(text);
    }

    private static void checkAttributes(Idempotent annotation) {
        boolean key = !annotation.key().isEmpty();
        boolean generator = !annotation.keyGenerator().isEmpty();
        boolean exclusive = annotation.mode() == Mode.EXCLUSIVE;
        refuseIf(key && generator, "it has both key and keyGenerator. Keep one.");
        refuseIf(
                annotation.source() == KeySource.HEADER && (key || generator),
                "KeySource.HEADER takes the key from the client, but it has a key of its own. Keep one.");
        refuseIf(
                exclusive && annotation.source() != KeySource.AUTO,
                "Mode.EXCLUSIVE forgets a call when it ends, so a client's key or token could be used again. Remove one.");
        refuseIf(
                exclusive && !annotation.fingerprint().isEmpty(),
                "Mode.EXCLUSIVE does not compare arguments. Remove fingerprint.");
        refuseIf(
                exclusive && annotation.ledger(),
                "Mode.EXCLUSIVE does not name one operation, which the ledger needs. Remove one.");
        refuseIf(
                (exclusive || annotation.mode() == Mode.REJECT)
                        && !annotation.waitFor().isEmpty(),
                "only a replaying duplicate waits. Remove waitFor, or use Mode.REPLAY.");
    }

    private @Nullable Duration duration(String attribute, String written) {
        String text = environment.resolveRequiredPlaceholders(written).strip();
        try {
            return text.isEmpty() ? null : DurationStyle.detectAndParse(text, ChronoUnit.SECONDS);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    attribute + " is '" + text + "', which is no duration. Write it as 500ms, 30s, 10m or PT1H.", e);
        }
    }

    static void refuseIf(boolean fault, String causeAndRemedy) {
        if (fault) {
            throw new IllegalArgumentException(causeAndRemedy);
        }
    }
}
