package dev.forge.idempotent.it.web;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.Scope;
import jakarta.servlet.http.HttpSession;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.SessionAttributes;
import org.springframework.web.server.WebSession;

/** An application whose login the starter has not been told of, and whose handlers are given the server's state. */
final class Clinic {

    private Clinic() {}

    static class Billing {

        private final Desk desk;

        Billing(Desk desk) {
            this.desk = desk;
        }

        @Idempotent(mode = Mode.REPLAY)
        public int charge(String no) {
            return desk.run();
        }
    }

    @RestController
    static class Counter {

        private final Desk desk;
        private final Billing billing;

        Counter(Desk desk, Billing billing) {
            this.desk = desk;
            this.billing = billing;
        }

        @Idempotent(mode = Mode.REPLAY)
        @PostMapping("/derived/{no}")
        public int derived(@PathVariable String no) {
            return desk.run();
        }

        @Idempotent(key = "#no", mode = Mode.REPLAY)
        @PostMapping("/business/{no}")
        public int business(@PathVariable String no) {
            return desk.run();
        }

        @Idempotent(key = "#no", mode = Mode.REPLAY, scope = Scope.SHARED)
        @PostMapping("/shared/{no}")
        public int shared(@PathVariable String no) {
            return desk.run();
        }

        @Idempotent(key = "#no", mode = Mode.REPLAY)
        @PostMapping("/empty/{no}")
        public void empty(@PathVariable String no) {
            desk.run();
        }

        @Idempotent(source = KeySource.TOKEN, mode = Mode.REPLAY)
        @PostMapping("/token")
        public int token() {
            return desk.run();
        }

        @Transactional
        @Idempotent(key = "#no", mode = Mode.REPLAY, ledger = true, expire = "1ms")
        @PostMapping("/ledger/{no}")
        public int ledger(@PathVariable String no) {
            return desk.run();
        }

        /** Fails after its step, and shows the step's result. */
        @Idempotent
        @PostMapping("/step/{no}")
        public ResponseEntity<Integer> step(@PathVariable String no) {
            return ResponseEntity.status(503).body(billing.charge(no));
        }

        @PostMapping("/lost/{no}")
        public CompletableFuture<Integer> lost(@PathVariable String no) {
            return CompletableFuture.supplyAsync(() -> billing.charge(no), task -> new Thread(task).start());
        }
    }

    static final class Owner {
        final List<String> visits = new ArrayList<>();
        String shop;
    }

    record Visit(String reason) {}

    @RestController
    static class Visits {

        private final Map<String, Owner> owners = new ConcurrentHashMap<>();

        @ModelAttribute
        Owner owner(@PathVariable String no, @RequestHeader(name = "X-Branch", defaultValue = "") String branch) {
            Owner owner = owners.computeIfAbsent(no + branch, unused -> new Owner());
            owner.shop = branch;
            return owner;
        }

        @Idempotent
        @PostMapping("/owners/{no}/visits")
        public int add(@ModelAttribute Owner owner, Visit visit) {
            owner.visits.add(visit.reason());
            return owner.visits.size();
        }

        @Idempotent
        @PostMapping("/owners/{no}/calls")
        public int call(@ModelAttribute Owner owner) {
            owner.visits.add("call");
            return owner.visits.size();
        }
    }

    record Basket(String item) {}

    @RestController
    @SessionAttributes("basket")
    static class Wizard {

        @Idempotent(mode = Mode.REPLAY)
        @PostMapping("/wizard")
        public String confirm(@ModelAttribute("basket") Basket basket) {
            return "ordered " + basket.item();
        }
    }

    @RestController
    static class ServletChoice {

        @PostMapping("/wizard/{item}")
        public void choose(@PathVariable String item, HttpSession session) {
            session.setAttribute("basket", new Basket(item));
        }
    }

    @RestController
    static class ReactiveChoice {

        @PostMapping("/wizard/{item}")
        public void choose(@PathVariable String item, WebSession session) {
            session.getAttributes().put("basket", new Basket(item));
        }
    }
}
