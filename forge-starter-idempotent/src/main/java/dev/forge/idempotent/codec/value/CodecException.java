package dev.forge.idempotent.codec.value;

import org.jspecify.annotations.Nullable;

/** A value cannot be hashed, stored or restored. The path to the value is added as the stack unwinds. */
public final class CodecException extends RuntimeException {

    private static final long serialVersionUID = 1L;
    private static final int MAX_PATH = 160;

    private String path = "";
    private boolean aboutSize;
    private String remedy = "Return a simpler value, or declare a ResultCodec bean";

    public CodecException(String reason) {
        this(reason, null);
    }

    public CodecException(String reason, @Nullable Throwable cause) {
        super(reason, cause, false, false);
    }

    /** Another exception's message may quote data, so only its type is repeated. */
    public static CodecException of(Class<?> type, Exception cause) {
        return cause instanceof CodecException refusal
                ? refusal
                : new CodecException(
                        type.getTypeName() + " failed with " + cause.getClass().getName(), cause);
    }

    public static CodecException tooLarge(String reason) {
        CodecException refusal = new CodecException(reason);
        refusal.aboutSize = true;
        return refusal;
    }

    public CodecException withRemedy(String better) {
        remedy = better;
        return this;
    }

    /** What makes a result storable. */
    public String remedy() {
        return remedy;
    }

    public boolean isAboutSize() {
        return aboutSize;
    }

    public CodecException under(String step) {
        path = step + path;
        if (path.length() > MAX_PATH) {
            path = path.substring(0, MAX_PATH) + "...";
        }
        return this;
    }

    public String describe() {
        return path + ": " + getMessage();
    }
}
