package dev.forge.idempotent.it.web;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.http.ResponseEntity;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.stereotype.Component;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** What applications commonly have around their handlers. */
@Configuration(proxyBeanMethods = false)
class Shop {

    @Component("gate")
    static class Gate {

        private final Set<String> banned = ConcurrentHashMap.newKeySet();

        void ban(String user) {
            banned.add(user);
        }

        public boolean admits(String user) {
            return !banned.contains(user);
        }
    }

    /** Outside the guard, where it meets replays too. */
    @Aspect
    @Order(0)
    @Component
    static class Logging {

        @Around("execution(* dev.forge.idempotent.it.web.Orders.*(..))")
        Object log(ProceedingJoinPoint call) throws Throwable {
            try {
                return call.proceed();
            } finally {
                LogFactory.getLog(Logging.class).debug(call.getSignature());
            }
        }
    }

    @RestControllerAdvice
    static class CatchAll {

        @ExceptionHandler
        Map<String, String> any(Exception failure) {
            Stack.CAUGHT.add(failure);
            return Map.of("error", failure.getClass().getSimpleName());
        }

        @ExceptionHandler
        ResponseEntity<Void> denied(AccessDeniedException denied) {
            return ResponseEntity.status(403).build();
        }
    }

    @Controller
    static class Views {

        private final Desk desk;

        Views(Desk desk) {
            this.desk = desk;
        }

        @Idempotent
        @PostMapping("/redirect")
        public String redirect() {
            return "redirect:/orders/" + desk.run();
        }

        @Idempotent
        @PostMapping("/view")
        public String view(Model model) {
            model.addAttribute("text", "订单 " + desk.run());
            return "web-order";
        }
    }

    @RestController
    static class OwnHandling {

        @Idempotent
        @PostMapping("/own-handling")
        String order() {
            return "ordered";
        }

        @ExceptionHandler
        ResponseEntity<String> duplicate(IdempotentException.Duplicate duplicate) {
            return ResponseEntity.status(208).body(duplicate.code());
        }
    }
}
