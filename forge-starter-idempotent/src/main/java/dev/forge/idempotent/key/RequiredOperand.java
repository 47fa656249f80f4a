package dev.forge.idempotent.key;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.spi.SetUpFault;
import dev.forge.idempotent.support.SpringInternals;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Elvis;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** An operand of {@code +} in a key. Left alone, {@code 'pay:' + #id} would be {@code pay:null} for everyone. */
final class RequiredOperand extends SpelNodeImpl {

    private static final ClassValue<Boolean> HAS_TEXT = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return ClassUtils.getMethod(type, "toString").getDeclaringClass() != Object.class;
        }
    };

    private final String label;

    private RequiredOperand(SpelNodeImpl operand, String label) {
        super(operand.getStartPosition(), operand.getEndPosition(), operand);
        this.label = label;
    }

    /**
     * SpEL has no hook that sees an operand's value, so each one is wrapped where it stands in the tree. That happens at
     * start-up, which fails if a version of Spring has renamed the protected field or no longer reads it.
     */
    static void install(SpelNode node, String label) {
        for (int i = 0; i < node.getChildCount(); i++) {
            SpelNode child = node.getChild(i);
            install(child, label);
            if (node instanceof OpPlus && !(child instanceof Literal)) {
                SpringInternals.operands(node)[i] = new RequiredOperand((SpelNodeImpl) child, label);
                Assert.state(
                        node.getChild(i) instanceof RequiredOperand,
                        "This version of Spring does not let a key's + be checked for null. Write a list: {#a, #b}.");
            }
        }
    }

    @Override
    public TypedValue getValueInternal(ExpressionState state) {
        SpelNodeImpl operand = children[0];
        TypedValue typed = operand.getValueInternal(state);
        Object value = typed.getValue();
        boolean hasDefault = operand instanceof Elvis || operand instanceof Ternary;
        if (value == null || (hasDefault ? KeyParts.isAbsent(value) : KeyParts.isBlank(value))) {
            throw KeyParts.missing(label);
        }
        if (!HAS_TEXT.get(value.getClass())) {
            throw SetUpFault.mark(ErrorCode.KEY_INVALID.exception("The key of " + label + " adds " + toStringAST()
                    + " to text, but it has no text of its own. Write the key as a list of parts: {#a, #b}."));
        }
        return typed;
    }

    @Override
    public String toStringAST() {
        return children[0].toStringAST();
    }
}
