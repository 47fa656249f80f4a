package dev.forge.idempotent.it.rpc;

import com.google.protobuf.StringValue;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.Mode;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The Dubbo service of these tests. */
public interface Accounts {
    String debit(String account, int cents);

    CompletableFuture<String> debitLater(String account, int cents);

    String debitInAsyncContext(String account);

    StringValue debitProtobuf(StringValue account);

    CompletableFuture<StringValue> debitProtobufLater(StringValue account);

    @Idempotent(key = "#orderNo", mode = Mode.REPLAY)
    String pay(String orderNo, int cents);

    /** Answers with a failure envelope, which holds the given data. */
    Map<String, Object> decline(String account, String data);

    String issueToken();

    String redeem(String account);

    String redeemWith(String token, String account);

    /** Is guarded, and calls a guarded bean. */
    String debitAndNotify(String account);

    /** Is not guarded, and answers with the key that a downstream provider gets from it. */
    String keySeenDownstream(String url);

    String keySeen();
}
