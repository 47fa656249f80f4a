package dev.forge.idempotent.it.web;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Methods that write a row, and then end in a way that may be taken for a failure. */
@RestController
class Cashier {

    record Pending(String status) {
        @JsonIgnore
        public boolean isSuccess() {
            return status.equals("PAID");
        }
    }

    record Ticket(long id, int code, String message) {}

    record Envelope(int code, String msg, Object data) {}

    /** Only its {@code toString} assigns the payee. */
    public static class Transfer {
        public String payee;

        @Override
        public String toString() {
            if (payee == null) {
                payee = "nobody";
            }
            return payee;
        }
    }

    private final JdbcTemplate jdbc;

    Cashier(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
        jdbc.execute("create table if not exists paid(no varchar)");
    }

    private ResponseEntity<Object> write(String no, String answer) {
        jdbc.update("insert into paid values (?)", no);
        if (answer.equals("undone")) {
            TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
        }
        Envelope failure = new Envelope(500, "Out of stock", null);
        return switch (answer) {
            case "created" -> ResponseEntity.status(201).body(new Pending("PENDING"));
            case "hidden" -> ResponseEntity.ok(new Pending("PENDING"));
            case "ticket" -> ResponseEntity.ok(new Ticket(7, 503, "The printer is down"));
            case "import" -> ResponseEntity.ok(Map.of("success", false, "imported", 98));
            case "accepted" -> ResponseEntity.accepted().body(failure);
            default -> ResponseEntity.ok(failure);
        };
    }

    @Transactional
    @Idempotent(source = KeySource.HEADER)
    @PostMapping("/redis/{answer}/{no}")
    public ResponseEntity<Object> inRedis(@PathVariable String no, @PathVariable String answer) {
        return write(no, answer);
    }

    @Transactional
    @Idempotent(source = KeySource.HEADER, ledger = true)
    @PostMapping("/ledger/{answer}/{no}")
    public ResponseEntity<Object> inLedger(@PathVariable String no, @PathVariable String answer) {
        return write(no, answer);
    }

    @Idempotent(source = KeySource.HEADER)
    @ResponseStatus(HttpStatus.CREATED)
    @PostMapping("/declared/{no}")
    public Object declared(@PathVariable String no) {
        return write(no, "failure").getBody();
    }

    @Idempotent(key = "#no", mode = Mode.REPLAY)
    public Object service(String no, String answer) {
        return write(no, answer).getBody();
    }

    @Transactional
    @Idempotent(key = "#no")
    @PostMapping("/checked/redis/{no}")
    public void checked(@PathVariable String no) throws IOException {
        writeAndThrow(no);
    }

    @Transactional
    @Idempotent(key = "#no", ledger = true)
    @PostMapping("/checked/ledger/{no}")
    public void checkedInLedger(@PathVariable String no) throws IOException {
        writeAndThrow(no);
    }

    @Transactional(rollbackFor = IOException.class)
    @Idempotent(key = "#no", ledger = true)
    @PostMapping("/checked/undone/{no}")
    public void rolledBack(@PathVariable String no) throws IOException {
        writeAndThrow(no);
    }

    @Transactional
    @Idempotent(key = "#no")
    public void retried(String no) throws IOException {
        writeAndThrow(no);
    }

    @Transactional(readOnly = true)
    @Idempotent(key = "#no")
    public void readOnly(String no) throws IOException {
        throw new IOException("declined");
    }

    @Idempotent(key = "#no")
    public void remote(String no) throws IOException {
        throw new IOException("declined");
    }

    @Transactional
    @Idempotent(key = "#no")
    public CompletableFuture<String> later(String no, @IdempotentIgnore CompletableFuture<String> gateway) {
        write(no, "failure");
        return gateway;
    }

    private void writeAndThrow(String no) throws IOException {
        write(no, "failure");
        throw new IOException("declined");
    }

    @Idempotent(mode = Mode.REPLAY)
    @PostMapping("/transfers")
    public String transfer(@RequestBody Transfer transfer) {
        return "paid " + transfer.payee;
    }

    @ExceptionHandler
    @ResponseStatus(HttpStatus.BAD_GATEWAY)
    String failed(IOException failure) {
        return failure.getMessage();
    }

    /** Stands between the guard and the transaction. */
    @Aspect
    @Order(2000)
    static class Retrying {
        @Around("execution(* *..Cashier.retried(..))")
        Object once(ProceedingJoinPoint call) throws Throwable {
            try {
                return call.proceed();
            } catch (IOException failure) {
                return call.proceed();
            }
        }
    }
}
