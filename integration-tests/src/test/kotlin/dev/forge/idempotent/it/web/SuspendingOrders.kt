package dev.forge.idempotent.it.web

import dev.forge.idempotent.Idempotent
import java.util.concurrent.CompletableFuture
import java.util.function.Supplier
import kotlinx.coroutines.future.await
import org.springframework.web.bind.annotation.PostMapping
import org.springframework.web.bind.annotation.RestController

@RestController
open class SuspendingOrders(private val desk: Supplier<CompletableFuture<Int>>) {
    @Idempotent
    @PostMapping("/suspend")
    open suspend fun order(): Map<String, Int> = mapOf("run" to desk.get().await())
}
