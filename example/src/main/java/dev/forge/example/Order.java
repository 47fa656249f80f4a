package dev.forge.example;

import java.nio.charset.StandardCharsets;
import java.util.UUID;

public record Order(String no, String item, int quantity, Status status) {
    public enum Status {
        PLACED,
        SHIPPED,
        CANCELLED
    }

    /** The same for each post of one form. */
    static String numberOf(String token) {
        return UUID.nameUUIDFromBytes(token.getBytes(StandardCharsets.UTF_8)).toString();
    }

    static String newNumber() {
        return UUID.randomUUID().toString();
    }
}
