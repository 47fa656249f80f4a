package dev.forge.example;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import jakarta.validation.Valid;
import java.util.Map;
import org.springframework.http.HttpStatusCode;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** A form that carries a one-time token, so that it places one order however often it is sent. */
@Controller
class OrderFormController {
    private final IdempotentTokenService tokens;
    private final OrderService service;
    private final Orders orders;

    OrderFormController(IdempotentTokenService tokens, OrderService service, Orders orders) {
        this.tokens = tokens;
        this.service = service;
        this.orders = orders;
    }

    @GetMapping("/form")
    String show(Model model) {
        model.addAttribute("cart", new Cart("coffee", 1));
        model.addAttribute("token", tokens.issue());
        return "form";
    }

    /** A browser shows the answer to its last click, so a duplicate is given the first one's redirect. */
    @Idempotent(source = KeySource.TOKEN, mode = Mode.REPLAY)
    @PostMapping("/form")
    String submit(@Valid Cart cart, BindingResult errors, @RequestParam String idempotentToken, Model model) {
        if (errors.hasErrors()) {
            // A form with errors does not spend its token.
            model.addAttribute("token", idempotentToken);
            return "form";
        }
        return "redirect:/receipts/" + service.place(Order.newNumber(), cart).no();
    }

    @GetMapping("/receipts/{no}")
    String receipt(@PathVariable String no, Model model) {
        model.addAttribute("order", orders.get(no));
        return "receipt";
    }

    @ExceptionHandler
    ModelAndView refused(IdempotentException refusal) {
        return new ModelAndView(
                "refused",
                Map.of("refusal", refusal),
                HttpStatusCode.valueOf(refusal.error().httpStatus()));
    }
}
