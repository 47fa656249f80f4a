package dev.forge.idempotent.it.support

import kotlinx.coroutines.yield
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.RestController

@RestController
open class ThreadController {
    @GetMapping("/thread")
    open suspend fun thread(): Map<String, String> {
        val name = Thread.currentThread().name
        yield()
        return mapOf("name" to name)
    }
}
