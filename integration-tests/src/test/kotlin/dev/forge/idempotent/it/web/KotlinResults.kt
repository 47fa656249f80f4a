package dev.forge.idempotent.it.web

import dev.forge.idempotent.Idempotent
import java.io.IOException
import java.util.concurrent.CompletableFuture
import java.util.function.Supplier
import kotlinx.coroutines.future.await
import org.springframework.transaction.annotation.Transactional
import org.springframework.web.bind.annotation.PathVariable
import org.springframework.web.bind.annotation.PostMapping
import org.springframework.web.bind.annotation.RestController

/** Each method fails in the first run of the desk, and succeeds after that. */
open class KotlinResults(private val desk: Supplier<CompletableFuture<Int>>) {
    @Idempotent(key = "#p0")
    open fun plain(no: String): Result<Int> = resultOf(desk.get().join())

    @Idempotent(key = "#p0")
    open fun later(no: String): CompletableFuture<Result<Int>> = desk.get().thenApply { resultOf(it) }

    @Idempotent(key = "#p0")
    open suspend fun suspending(no: String): Result<Int> = resultOf(desk.get().await())

    @Idempotent(key = "#p0", keepOn = [IOException::class])
    open fun kept(no: String): Result<Int> = resultOf(desk.get().join())

    @Transactional
    @Idempotent(key = "#p0")
    open fun committed(no: String): Result<Int> = resultOf(desk.get().join())

    private fun resultOf(run: Int): Result<Int> = if (run == 1) Result.failure(IOException("declined")) else Result.success(run)
}

@RestController
open class KotlinResultHandler(private val results: KotlinResults) {
    @PostMapping("/kotlin/{method}/{no}")
    open suspend fun call(@PathVariable method: String, @PathVariable no: String): String {
        val result = when (method) {
            "plain" -> results.plain(no)
            "later" -> results.later(no).await()
            "suspending" -> results.suspending(no)
            "kept" -> results.kept(no)
            else -> results.committed(no)
        }
        return if (result.isSuccess) "paid" else "declined"
    }
}
