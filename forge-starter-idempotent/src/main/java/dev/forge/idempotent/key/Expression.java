package dev.forge.idempotent.key;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.spi.SetUpFault;
import java.lang.reflect.Type;
import java.util.BitSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.SpelMessage;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** SpEL that is checked when it is parsed, because SpEL itself takes an unknown variable for null. */
public final class Expression {

    private static final Set<SpelMessage> ON_NULL = Set.of(
            SpelMessage.PROPERTY_OR_FIELD_NOT_READABLE_ON_NULL,
            SpelMessage.METHOD_CALL_ON_NULL_OBJECT_NOT_ALLOWED,
            SpelMessage.CANNOT_INDEX_INTO_NULL_VALUE);

    /** Failures that no value can be the cause of. */
    private static final Set<SpelMessage> MISTAKES =
            Set.of(SpelMessage.EXCEPTION_DURING_BEAN_RESOLUTION, SpelMessage.MULTIPLE_POSSIBLE_METHODS);

    private final String attribute;
    private final String label;
    private final Map<String, Integer> variables;
    private final BeanFactory beans;
    private final SpelExpression spel;
    private final StandardEvaluationContext shared;
    private final BitSet read = new BitSet();
    private volatile Set<String> undeclared = Set.of();

    /**
     * Parses an attribute's text.
     *
     * @param label names the operation in errors
     * @param variables where each variable's value is in the array that {@link #evaluate} gets
     * @throws IllegalArgumentException naming the fault and its remedy
     */
    public Expression(String attribute, String text, String label, Map<String, Integer> variables, BeanFactory beans) {
        this.attribute = attribute;
        this.label = label;
        this.variables = variables;
        this.beans = beans;
        try {
            spel = new SpelExpressionParser().parseRaw(text);
        } catch (ParseException e) {
            throw new IllegalArgumentException(attribute + " is not valid SpEL. Correct it: " + e.getMessage(), e);
        }
        shared = Variables.shared(beans);
        check(spel.getAST(), false, false);
        checkTypes(Map.of());
        if (attribute.equals("key")) {
            shared.addMethodResolver(JsonTrees::conversionOfNull);
            RequiredOperand.install(spel.getAST(), label);
        }
    }

    /**
     * Checks its paths against the declared types of these variables.
     *
     * @throws IllegalArgumentException naming the fault and its remedy
     */
    public void checkTypes(Map<String, ResolvableType> types) {
        undeclared = new DeclaredTypes(attribute, beans, shared).check(spel.getAST(), types);
    }

    /** What is known of a value from its declaration in a class. A lower bound, which Spring would take, says nothing. */
    public static ResolvableType declared(Type type, ResolvableType owner) {
        return type.getTypeName().contains("? super ") ? ResolvableType.NONE : ResolvableType.forType(type, owner);
    }

    public @Nullable Object evaluate(@Nullable Object[] values) {
        return spel.getValue(new Variables(shared, variables, values));
    }

    /** As {@link #evaluate}, for a key or fingerprint: a failure refuses the call. */
    public @Nullable Object evaluateOrRefuse(@Nullable Object[] values) {
        try {
            return evaluate(values);
        } catch (IdempotentException refusal) {
            throw refusal;
        } catch (RuntimeException e) {
            SpelMessage code = e instanceof SpelEvaluationException failure ? failure.getMessageCode() : null;
            if (code != null && ON_NULL.contains(code)) {
                throw KeyParts.missing(label);
            }
            // SpEL's other messages can quote a value, which does not belong in a response.
            boolean typo = code == SpelMessage.PROPERTY_OR_FIELD_NOT_READABLE || code == SpelMessage.METHOD_NOT_FOUND;
            IdempotentException refusal = ErrorCode.KEY_INVALID.exception("The " + attribute + " of " + label
                    + " cannot be evaluated. Correct " + spel.getExpressionString() + ": "
                    + (typo
                            ? e.getMessage()
                            : Objects.toString(code, e.getClass().getSimpleName())));
            refusal.addSuppressed(e);
            throw e instanceof SpelEvaluationException failure && isMistake(failure, typo)
                    ? SetUpFault.mark(refusal)
                    : refusal;
        }
    }

    /** Whether the expression is wrong for every call. A name that is missing from a map or an Object may be missing from one message alone. */
    private boolean isMistake(SpelEvaluationException failure, boolean typo) {
        return typo
                ? undeclared.contains(String.valueOf(Objects.requireNonNull(failure.getInserts())[0])
                        .split("\\(", 2)[0])
                : MISTAKES.contains(failure.getMessageCode());
    }

    /** Whether it reads the variable at this position. */
    public boolean reads(int position) {
        return read.get(position);
    }

    /**
     * Checks a node and those below it.
     *
     * @param inElement whether it is within a selection, a projection or an index, where a bare name has a meaning
     * @param follows whether a dot stands before it
     */
    private void check(SpelNode node, boolean inElement, boolean follows) {
        String text = node.toStringAST();
        if (node instanceof VariableReference && !text.equals("#this")) {
            Integer position = variables.get(text.substring(1));
            if (position == null) {
                throw new IllegalArgumentException(attribute + " has the unknown variable " + text + ". Use one of "
                        + new TreeSet<>(variables.keySet())
                        + "; parameters have names only when compiled with -parameters.");
            }
            read.set(position);
        }
        if (node instanceof FunctionReference) {
            throw new IllegalArgumentException(
                    attribute + " calls " + text + ", but has no functions. Call a bean's method: @name.method(...).");
        }
        if (node instanceof BeanReference bean && !beans.containsBean(DeclaredTypes.nameOf(bean))) {
            throw new IllegalArgumentException(attribute + " refers to " + text + ". Declare a bean of that name.");
        }
        if (!inElement && !follows && (node instanceof PropertyOrFieldReference || node instanceof MethodReference)) {
            throw new IllegalArgumentException(attribute + " reads " + text + " from nothing. Write #" + text
                    + " for a parameter, or put text in single quotes.");
        }
        boolean element =
                inElement || node instanceof Selection || node instanceof Projection || node instanceof Indexer;
        for (int i = 0; i < node.getChildCount(); i++) {
            boolean mapKey = node instanceof InlineMap && i % 2 == 0;
            check(node.getChild(i), element || mapKey, node instanceof CompoundExpression && i > 0);
        }
    }
}
