package dev.forge.example;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import jakarta.validation.Valid;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Controller;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.WebDataBinder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.InitBinder;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

/** An order's receipt, with a form to change it. That form is given its token with no code. */
@Controller
class ReceiptController {

    private final Orders orders;

    ReceiptController(Orders orders) {
        this.orders = orders;
    }

    @GetMapping("/receipts/{no}")
    ModelAndView show(@PathVariable String no) {
        ModelAndView page = receipt(no);
        if (page.getModel().get("order") instanceof Order order) {
            page.addObject("cart", new Cart(order.item(), order.quantity()));
        }
        return page;
    }

    /** Each showing of the form has a token of its own, so 2, then 3 and then 2 again are three changes. */
    @Idempotent(source = KeySource.TOKEN)
    @PostMapping("/receipts/{no}")
    ModelAndView change(@PathVariable String no, @Valid Cart cart, BindingResult errors, RedirectAttributes redirect) {
        if (errors.hasErrors()) {
            return receipt(no);
        }
        redirect.addFlashAttribute("news", orders.change(no, cart) ? "changed" : "closed");
        return new ModelAndView("redirect:/receipts/{no}");
    }

    private ModelAndView receipt(String no) {
        return orders.find(no)
                .map(order -> new ModelAndView("receipt", Map.of("order", order)))
                .orElseGet(() -> new ModelAndView("missing", Map.of("what", "order"), HttpStatus.NOT_FOUND));
    }

    @InitBinder
    void readWholeNumbers(WebDataBinder binder) {
        binder.addCustomFormatter(new WholeNumberFormatter(), int.class);
    }
}
