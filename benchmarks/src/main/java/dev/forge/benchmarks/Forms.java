package dev.forge.benchmarks;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.KeySource;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseBody;

/** Handlers that take a browser's form and redirect to its receipt. */
@Controller
class Forms {

    /** What {@link Order#form} binds to. */
    public record Cart(String no, String sku, int quantity) {}

    private final Executions executions;
    private final IdempotentTokenService tokens;

    Forms(Executions executions, IdempotentTokenService tokens) {
        this.executions = executions;
        this.tokens = tokens;
    }

    @Idempotent
    @PostMapping("/form")
    public String bare(Cart cart) {
        return place(cart);
    }

    @GetMapping("/token")
    @ResponseBody
    public String token() {
        return tokens.issue();
    }

    @Idempotent(source = KeySource.TOKEN)
    @PostMapping("/token-form")
    public String withToken(Cart cart) {
        return place(cart);
    }

    private String place(Cart cart) {
        executions.count();
        return "redirect:/receipts?quantity=" + cart.quantity();
    }
}
