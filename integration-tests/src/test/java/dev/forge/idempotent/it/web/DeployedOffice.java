package dev.forge.idempotent.it.web;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.it.web.Office.Account;
import dev.forge.idempotent.it.web.Office.Result;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Locale;
import java.util.Map;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;

/** The office after an ordinary deploy: its handlers have other names, and parameters of the framework's. */
final class DeployedOffice {

    private DeployedOffice() {}

    @CrossOrigin("https://front.example")
    @RestController
    static class Common {

        private final Desk desk;

        Common(Desk desk) {
            this.desk = desk;
        }

        @Idempotent
        @PostMapping("/shops/{shop}/accounts")
        public int create(Locale locale, @RequestBody Account account, @RequestHeader Map<String, String> headers) {
            return desk.run();
        }

        public record Member(String name) {}

        @Idempotent
        @PostMapping("/people")
        public int enrol(@RequestBody Member member) {
            return desk.run();
        }

        @Idempotent
        @PostMapping("/envelopes/{code}")
        public ResponseEntity<Result> envelope(@PathVariable int code) {
            desk.run();
            return ResponseEntity.ok(new Result(code, "text"));
        }
    }

    @CrossOrigin("https://front.example")
    @RestController
    static class OnMvc {

        @Idempotent
        @PostMapping("/notes")
        public int write(HttpServletRequest request, @ModelAttribute Account account) {
            return Stack.DESK.run();
        }
    }

    @CrossOrigin("https://front.example")
    @RestController
    static class OnWebFlux {

        @Idempotent
        @PostMapping("/notes")
        public int write(ServerWebExchange exchange, @ModelAttribute Account account) {
            return Stack.DESK.run();
        }
    }
}
