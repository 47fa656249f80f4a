package dev.forge.idempotent.it.core

import dev.forge.idempotent.Idempotent
import java.util.function.Function
import kotlinx.coroutines.reactor.awaitSingle
import org.springframework.transaction.annotation.Transactional
import org.springframework.web.bind.annotation.PathVariable
import org.springframework.web.bind.annotation.PostMapping
import org.springframework.web.bind.annotation.RestController
import reactor.core.publisher.Mono

open class SuspendingTransfers(private val bank: Function<String, Mono<String>>) {
    @Idempotent(key = "#no")
    @Transactional
    open suspend fun transfer(no: String): String = bank.apply(no).awaitSingle()
}

@RestController
open class SuspendingTransferHandler(private val transfers: SuspendingTransfers) {
    @Transactional
    @PostMapping("/suspend/{no}")
    open suspend fun transfer(@PathVariable no: String): String = transfers.transfer(no)
}
