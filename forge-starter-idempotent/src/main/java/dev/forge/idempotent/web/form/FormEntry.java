package dev.forge.idempotent.web.form;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import dev.forge.idempotent.spi.Call;
import dev.forge.idempotent.spi.Completion;
import dev.forge.idempotent.web.Handler;
import dev.forge.idempotent.web.HandlerEntry;
import dev.forge.idempotent.web.Recording;
import dev.forge.idempotent.web.RequestView;
import dev.forge.idempotent.web.Response;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A handler's call that may be a browser's form post. A browser shows only the answer to its last click, so the second
 * click of a double click is given the first one's redirect where any other duplicate would be refused.
 */
public abstract class FormEntry extends HandlerEntry {

    private static final Duration DOUBLE_CLICK = Duration.ofSeconds(2);

    private final Clock clock;
    private final long arrived;
    private final boolean formPost;
    private final boolean redirectOnly;

    protected FormEntry(Handler handler, RequestView request, @Nullable Object[] arguments, Recording recording) {
        super(handler, request, arguments, recording);
        clock = handler.clock();
        formPost = request.isFormPost();
        arrived = formPost ? clock.millis() : 0;
        redirectOnly = formPost && wouldBeRefused(handler.method().annotation());
    }

    /** This request's flash messages and session, if its stack has them. */
    protected @Nullable ServletFlash flash() {
        return null;
    }

    /** A shared key's duplicate may be another user's, and the ledger cannot tell when a click came. */
    private boolean wouldBeRefused(Idempotent annotation) {
        return annotation.mode() == Mode.AUTO
                && (hasToken() || (annotation.scope() != Scope.SHARED && !annotation.ledger() && !hasClientKey()));
    }

    private boolean hasToken() {
        return handler().method().annotation().source() == KeySource.TOKEN;
    }

    @Override
    public final boolean answersDoubleClicks() {
        return redirectOnly;
    }

    @Override
    protected final boolean replaysAnyAnswer() {
        return !redirectOnly;
    }

    @Override
    protected final byte @Nullable [] toBytes(Response response, Completion completion) throws IOException {
        if (!formPost || response.location() == null) {
            return redirectOnly ? null : super.toBytes(response, completion);
        }
        ServletFlash flash = flash();
        return flash == null
                ? StoredRedirect.of(response, Map.of(), clock.millis(), completion)
                : StoredRedirect.of(flash.withoutSessionId(response), flash.messages(), clock.millis(), completion);
    }

    @Override
    protected final Response replayOf(byte[] stored, Call call) throws IOException {
        StoredRedirect redirect = StoredRedirect.read(stored);
        if (redirectOnly
                && (redirect == null || (!hasToken() && arrived - redirect.sent() > DOUBLE_CLICK.toMillis()))) {
            throw call.refusal(ErrorCode.DUPLICATE);
        }
        if (redirect == null) {
            return super.replayOf(stored, call);
        }
        Response response = super.replayOf(redirect.response(), call);
        ServletFlash flash = flash();
        if (flash != null) {
            flash.leaveFor(response, redirect.messages(call));
        }
        return response;
    }
}
