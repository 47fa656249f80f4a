package dev.forge.idempotent.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;

@AutoConfiguration
public final class IdempotentFeignAutoConfiguration {}
