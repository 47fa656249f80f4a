package dev.forge.idempotent.it.rpc;

import com.google.protobuf.StringValue;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.KeySource;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.dubbo.config.annotation.DubboService;
import org.apache.dubbo.rpc.AsyncContext;
import org.apache.dubbo.rpc.RpcContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

public class AccountsProvider implements Accounts {
    private final IdempotentTokenService tokens;
    private final Notices notices;

    AccountsProvider(IdempotentTokenService tokens, Notices notices) {
        this.tokens = tokens;
        this.notices = notices;
    }

    @Override
    @Idempotent
    public String debit(String account, int cents) {
        return Journal.run(account);
    }

    @Override
    @Idempotent
    public CompletableFuture<String> debitLater(String account, int cents) {
        String tenant = RpcContext.getServerAttachment().getAttachment("tenant-id");
        return CompletableFuture.supplyAsync(() -> Journal.run(tenant == null ? account : tenant + "/" + account));
    }

    @Override
    @Idempotent
    public String debitInAsyncContext(String account) {
        AsyncContext answer = RpcContext.startAsync();
        new Thread(() -> {
                    try {
                        answer.write(Journal.run(account));
                    } catch (RuntimeException failure) {
                        answer.write(failure);
                    }
                })
                .start();
        return null;
    }

    @Override
    @Idempotent
    public StringValue debitProtobuf(StringValue account) {
        return StringValue.of(Journal.run(account.getValue()));
    }

    @Override
    @Idempotent(source = KeySource.TOKEN)
    public CompletableFuture<StringValue> debitProtobufLater(StringValue account) {
        return CompletableFuture.completedFuture(debitProtobuf(account));
    }

    @Override
    public String pay(String orderNo, int cents) {
        return Journal.run(orderNo);
    }

    @Override
    @Idempotent
    public Map<String, Object> decline(String account, String data) {
        Journal.run(account);
        return new HashMap<>(Map.of("code", 500, "msg", "declined", "data", data));
    }

    @Override
    public String issueToken() {
        return tokens.issue();
    }

    @Override
    @Idempotent(source = KeySource.TOKEN)
    public String redeem(String account) {
        return Journal.run(account);
    }

    @Override
    @Idempotent(source = KeySource.TOKEN, key = "#token")
    public String redeemWith(String token, String account) {
        return Journal.run(account);
    }

    @Override
    @Idempotent
    public String debitAndNotify(String account) {
        return notices.send("mail " + account) + ", " + notices.send("text " + account);
    }

    @Override
    public String keySeenDownstream(String url) {
        return Dubbo.reference(Accounts.class, url, reference -> {}).keySeen();
    }

    @Override
    public String keySeen() {
        return RpcContext.getServiceContext().getInvocation().getAttachment("idempotency-key", "none");
    }

    @Import(Notices.class)
    static class Export {
        @Bean
        @DubboService
        Accounts accounts(IdempotentTokenService tokens, Notices notices) {
            return new AccountsProvider(tokens, notices);
        }
    }

    static class Notices {
        @Idempotent
        String send(String notice) {
            return Journal.run(notice);
        }
    }
}
