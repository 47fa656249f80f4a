package dev.forge.idempotent.it.web;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.springframework.http.HttpEntity;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Service;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** An administration's back end with no settings, written as such applications are. */
@CrossOrigin("https://front.example")
@RestController
class Office {

    /** No two are equal, as if each had {@code createTime = new Date()}. */
    public static class Stamped {
        public final UUID created = UUID.randomUUID();
        public String name;
        public String shopId;

        public void setName(String name) {
            this.name = name;
        }

        public void setShopId(String shopId) {
            this.shopId = shopId;
        }
    }

    /** Made by an argument resolver, of a header. */
    record Branch(String name) {}

    record Account(String name, int status) {}

    record Result(int code, String msg) {}

    public static class Outcome {
        private final boolean success;

        Outcome(boolean success) {
            this.success = success;
        }

        public boolean isSuccess() {
            return success;
        }
    }

    static class AjaxResult extends HashMap<String, Object> {
        AjaxResult(int code) {
            super(Map.of("code", code, "msg", "text"));
        }
    }

    /** Advice changes its data in place. */
    public static class Secret {
        public String data;
    }

    @Service
    static class Accounts {
        private final Desk desk;

        Accounts(Desk desk) {
            this.desk = desk;
        }

        @Idempotent
        public int update(Account account) {
            return desk.run();
        }
    }

    private final Desk desk;
    private final Accounts accounts;

    Office(Desk desk, Accounts accounts) {
        this.desk = desk;
        this.accounts = accounts;
    }

    @Idempotent
    @PostMapping("/stamped")
    public int stamped(@RequestBody Stamped body, @RequestHeader(name = "X-Shop", required = false) String shop) {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/stamped-entity")
    public int stampedEntity(HttpEntity<Stamped> body) {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/stamped-form")
    public int stampedForm(Stamped form, Branch branch) {
        return desk.run();
    }

    @Idempotent(key = "#no")
    @PostMapping("/stamped-form/{no}")
    public int stampedFormWithKey(@PathVariable String no, @ModelAttribute Stamped form) {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/stamped-part")
    public int stampedPart(@RequestPart Stamped meta) {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/shops/{id}/accounts")
    public int add(@RequestBody Account account) {
        return desk.run();
    }

    public record Person(String name) {}

    @Idempotent
    @PostMapping("/people")
    public int enrol(@RequestBody Person person) {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/notes")
    public int note(@ModelAttribute Account account) {
        return desk.run();
    }

    @Idempotent
    @PostMapping(path = "/commands", headers = "X-Command=start")
    public int start() {
        return desk.run();
    }

    @Idempotent
    @PostMapping(path = "/commands", headers = "X-Command=stop")
    public int stop() {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/typed")
    public int typed(@RequestParam("_t") String type) {
        return desk.run();
    }

    @Idempotent
    @PutMapping("/status")
    public int status(@RequestBody Account account) {
        return accounts.update(account);
    }

    @Idempotent(expire = "500ms")
    @PutMapping("/toggled")
    public int toggled(@RequestBody Account account) {
        return accounts.update(account);
    }

    @Idempotent
    @PostMapping("/members/{name}")
    public int join() {
        return desk.run();
    }

    @Idempotent
    @DeleteMapping("/members/{member}")
    public int leave() {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/envelopes/{kind}/{code}")
    public Object envelope(@PathVariable String kind, @PathVariable int code) {
        desk.run();
        return switch (kind) {
            case "record" -> new Result(code, "text");
            case "bean" -> new Outcome(code == 200);
            case "map" -> new AjaxResult(code);
            default -> ResponseEntity.ok(new Result(code, "text"));
        };
    }

    @Idempotent
    @PostMapping("/envelopes/later/{code}")
    public Mono<ResponseEntity<Result>> envelopeLater(@PathVariable int code) {
        return desk.later().thenReturn(ResponseEntity.ok(new Result(code, "text")));
    }

    @Idempotent(source = KeySource.HEADER, condition = "#account.status() != 0")
    @PostMapping("/hooks")
    public int hook(@RequestBody Account account) {
        return desk.run();
    }

    @Idempotent
    @PostMapping("/login")
    public ResponseEntity<Integer> login() {
        return ResponseEntity.ok()
                .header("authorization", "Bearer secret")
                .header("X-Auth-Token", "secret")
                .header("X-Next-Page-Token", "2")
                .body(desk.run());
    }

    @Idempotent
    @PostMapping("/secret")
    public Secret secret() {
        Secret secret = new Secret();
        secret.data = "run " + desk.run();
        return secret;
    }

    @Idempotent(key = "#body['lines'][3]")
    @PostMapping("/fourth-line")
    public int fourthLine(@RequestBody Map<String, Object> body) {
        return desk.run();
    }
}
