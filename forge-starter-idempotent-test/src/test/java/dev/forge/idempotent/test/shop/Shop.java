package dev.forge.idempotent.test.shop;

import org.springframework.boot.autoconfigure.SpringBootApplication;

/** The application that the kit is tried on. */
@SpringBootApplication
class Shop {}
