package dev.forge.example;

import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Size;

/** What a customer asks for. */
public record Cart(
        @NotBlank @Size(max = 40) String item,
        @Min(1) @Max(99) int quantity) {}
