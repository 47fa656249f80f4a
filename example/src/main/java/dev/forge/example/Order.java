package dev.forge.example;

import java.util.UUID;

public record Order(String no, String item, int quantity, Status status) {
    public enum Status {
        PLACED,
        SHIPPED,
        CANCELLED
    }

    static String newNumber() {
        return UUID.randomUUID().toString();
    }
}
