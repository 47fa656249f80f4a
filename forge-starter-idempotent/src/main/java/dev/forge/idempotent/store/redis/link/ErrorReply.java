package dev.forge.idempotent.store.redis.link;

import java.util.regex.Pattern;

/** Redis, or a proxy in front of it, answered with an error. */
public final class ErrorReply extends RuntimeException {

    private static final long serialVersionUID = 1;

    private static final Pattern REFUSALS = Pattern.compile("\\b(OOM|READONLY|LOADING|MISCONF|NOREPLICAS|MASTERDOWN"
            + "|CLUSTERDOWN|TRYAGAIN|BUSY|NOAUTH|NOPERM|NOSCRIPT|WRONGTYPE|ERR syntax error|ERR unknown command)\\b");

    public ErrorReply(String reply) {
        super(reply, null, false, false);
    }

    /** Redis 6.2 puts the code of an error inside a script in mid-message. */
    public boolean is(String code) {
        return String.valueOf(getMessage()).contains(code);
    }

    /** Whether Redis turned the command away. Any other error may be that of a proxy which lost the reply. */
    public boolean changedNothing() {
        return REFUSALS.matcher(String.valueOf(getMessage())).find();
    }
}
