package dev.forge.idempotent.it.web;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.stereotype.Controller;
import org.springframework.stereotype.Service;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

/** Forms of Spring MVC that redirect with a flash message. */
@Controller
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
class OwnerPages {

    record Notice(String text) {}

    private final Desk desk;
    private final Register register;

    OwnerPages(Desk desk, Register register) {
        this.desk = desk;
        this.register = register;
    }

    @GetMapping({"/pages/forms", "/owners/5"})
    public String forms() {
        return "web-forms";
    }

    @GetMapping("/saved/{run}")
    @ResponseBody
    public String saved(Model model) {
        return model.getAttribute("message") + " " + model.getAttribute("notice") + " "
                + model.getAttribute("idempotentReplayed");
    }

    @Idempotent
    @PostMapping("/owners/new")
    public String create(@RequestParam String name, RedirectAttributes redirect, HttpServletResponse response) {
        response.addCookie(new Cookie("last", name));
        redirect.addFlashAttribute("notice", new Notice("welcome"))
                .addFlashAttribute("unstorable", new Thread(() -> {}));
        return saved(desk.run(), redirect);
    }

    @Idempotent(source = KeySource.TOKEN)
    @PostMapping("/owners/{id}")
    public String edit(@PathVariable int id, @RequestParam String name, RedirectAttributes redirect) {
        return saved(desk.run(), redirect);
    }

    @Idempotent(mode = Mode.REJECT)
    @PostMapping("/strict")
    public String strict(RedirectAttributes redirect) {
        return saved(desk.run(), redirect);
    }

    @PostMapping("/registrations")
    public String viaService(@RequestParam String token, RedirectAttributes redirect) {
        return saved(register.withToken(token), redirect);
    }

    @PostMapping("/own-login")
    @ResponseBody
    public void logIn(HttpSession session) {
        session.setAttribute("user", "ann");
    }

    @Idempotent
    @PostMapping("/registrations/callable")
    @ResponseBody
    public Callable<Integer> callable(@RequestParam String name) {
        return () -> register.once(name);
    }

    @Idempotent
    @PostMapping("/registrations/deferred")
    @ResponseBody
    @SuppressWarnings("FutureReturnValueIgnored")
    public DeferredResult<Integer> deferred(@RequestParam String name) {
        DeferredResult<Integer> result = new DeferredResult<>();
        CompletableFuture.supplyAsync(() -> register.once(name))
                .whenComplete((run, failure) -> result.setErrorResult(failure == null ? run : failure));
        return result;
    }

    private static String saved(int run, RedirectAttributes redirect) {
        redirect.addFlashAttribute("message", "saved-" + run);
        return "redirect:/saved/" + run;
    }

    @Service
    static class Register {

        private final Desk desk;

        Register(Desk desk) {
            this.desk = desk;
        }

        @Idempotent(source = KeySource.TOKEN, key = "#token", mode = Mode.REPLAY)
        public int withToken(String token) {
            return desk.run();
        }

        @Idempotent(key = "#name", fingerprint = "none", scope = Scope.SHARED)
        public int once(String name) {
            return desk.run();
        }
    }

    /** Its handler changes what the next request's argument is loaded from. */
    @Controller
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class Visits {

        record History(List<Integer> visits) {}

        private final Desk desk;

        Visits(Desk desk) {
            this.desk = desk;
        }

        @ModelAttribute
        History history() {
            return new History(new ArrayList<>(List.of(desk.runs())));
        }

        @Idempotent
        @PostMapping("/visits/new")
        public String book(@ModelAttribute History history, RedirectAttributes redirect) {
            return saved(desk.run(), redirect);
        }
    }
}
