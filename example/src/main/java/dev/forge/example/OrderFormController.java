package dev.forge.example;

import dev.forge.idempotent.ErrorCode;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import dev.forge.idempotent.IdempotentTokenService;
import dev.forge.idempotent.KeySource;
import jakarta.validation.Valid;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.WebDataBinder;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.InitBinder;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

/** A form with a one-time token in its address, so that it places one order however often it is sent. */
@Controller
class OrderFormController {

    /** The fields as they were typed, which need not be a valid cart. */
    public record Typed(@Nullable String item, @Nullable String quantity) {}

    private final IdempotentTokenService tokens;
    private final Orders orders;

    OrderFormController(IdempotentTokenService tokens, Orders orders) {
        this.tokens = tokens;
        this.orders = orders;
    }

    /**
     * The browser's history keeps the address that this redirects to. If the form's own page issued the token, Back
     * could fetch a new one, put the old values beside it, and so place a second order.
     */
    @GetMapping("/form")
    String start() {
        return "redirect:/form/" + tokens.issue();
    }

    @GetMapping("/form/{token}")
    String show(@PathVariable String token, Model model) {
        model.addAttribute("cart", model.asMap().getOrDefault("typed", new Cart("coffee", 1)));
        return "form";
    }

    /** The token gives the order its number, so the unique index stops a second order even where Redis cannot. */
    @Idempotent(source = KeySource.TOKEN, key = "#token", fingerprint = "#cart")
    @PostMapping("/form/{token}")
    String submit(@PathVariable String token, @Valid Cart cart, BindingResult errors, RedirectAttributes redirect) {
        if (errors.hasErrors()) {
            return "form";
        }
        Order order = new Order(Order.numberOf(token), cart.item(), cart.quantity(), Order.Status.PLACED);
        boolean placedBefore = orders.find(order.no()).isPresent();
        orders.insertOrGet(order);
        redirect.addFlashAttribute("news", placedBefore ? "repeated" : "placed");
        return "redirect:/receipts/" + order.no();
    }

    /** Shows the order that stands. An expired form that has placed none is shown again, with a new token. */
    @ExceptionHandler
    ModelAndView refused(IdempotentException refusal, WebRequest request, RedirectAttributes redirect) {
        Optional<Order> placed = placedWith(request);
        if (placed.isEmpty() && refusal.error() == ErrorCode.TOKEN_INVALID) {
            redirect.addFlashAttribute(
                    "typed", new Typed(request.getParameter("item"), request.getParameter("quantity")));
            return new ModelAndView(start());
        }
        return refusalPage(HttpStatusCode.valueOf(refusal.error().httpStatus()), refusal.code(), placed)
                .addObject("reference", refusal.reference());
    }

    /** The unique index has refused another cart under the form's number. */
    @ExceptionHandler(ResponseStatusException.class)
    ModelAndView numberTaken(WebRequest request) {
        return refusalPage(HttpStatus.UNPROCESSABLE_CONTENT, ErrorCode.CONFLICT.code(), placedWith(request));
    }

    private static ModelAndView refusalPage(HttpStatusCode status, String code, Optional<Order> placed) {
        return new ModelAndView("refused", Map.of("code", code), status).addObject("order", placed.orElse(null));
    }

    private Optional<Order> placedWith(WebRequest request) {
        Object variables =
                request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE, WebRequest.SCOPE_REQUEST);
        return variables instanceof Map<?, ?> path && path.get("token") instanceof String token
                ? orders.find(Order.numberOf(token))
                : Optional.empty();
    }

    @InitBinder
    void readWholeNumbers(WebDataBinder binder) {
        binder.addCustomFormatter(new WholeNumberFormatter(), int.class);
    }
}
