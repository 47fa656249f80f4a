package dev.forge.idempotent.it.rpc;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentContext;
import dev.forge.idempotent.KeySource;
import java.util.ArrayList;
import java.util.List;
import org.apache.dubbo.config.annotation.DubboReference;
import org.apache.dubbo.config.annotation.DubboService;
import org.apache.dubbo.rpc.RpcContext;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;

public class BillsProvider implements Bills {
    static final int CRASHED = 9;

    @DubboReference(url = "${accounts.url}", filter = "idempotency-key", timeout = 60_000)
    private Accounts accounts;

    @Value("${crash:false}")
    private boolean crash;

    @Override
    @Idempotent(source = KeySource.HEADER)
    public List<String> split(List<String> payers) {
        List<String> receipts = new ArrayList<>();
        for (String payer : payers) {
            RpcContext.getClientAttachment()
                    .setAttachment("idempotency-key", IdempotentContext.childKey("debit " + payer));
            receipts.add(accounts.debit(payer, 500));
            if (crash) {
                Runtime.getRuntime().halt(CRASHED);
            }
        }
        return receipts;
    }

    static class Export {
        @Bean
        @DubboService
        Bills bills() {
            return new BillsProvider();
        }
    }
}
