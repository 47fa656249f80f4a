package dev.forge.idempotent.it.ledger;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentIgnore;
import dev.forge.idempotent.Mode;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** An operation without the ledger. It is an interface so that it can have a JDK proxy. */
interface Transfers {

    @Idempotent(name = Payments.NAME, key = "#ref", mode = Mode.REPLAY)
    @Transactional
    String required(String ref, @IdempotentIgnore Step step);

    @Idempotent(name = Payments.NAME, key = "#ref")
    @Transactional
    String rejecting(String ref, @IdempotentIgnore Step step);

    @Idempotent(name = Payments.NAME, key = "#ref", mode = Mode.REPLAY)
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    String requiresNew(String ref, @IdempotentIgnore Step step);

    @Idempotent(name = Payments.NAME, key = "#ref", mode = Mode.REPLAY)
    @Transactional(propagation = Propagation.NESTED)
    String nested(String ref, @IdempotentIgnore Step step);

    @Idempotent(name = Payments.NAME, key = "#ref", mode = Mode.REPLAY)
    @Transactional(propagation = Propagation.NOT_SUPPORTED)
    String outside(String ref, @IdempotentIgnore Step step);

    class Booked implements Transfers {

        private final Book book;

        Booked(Book book) {
            this.book = book;
        }

        @Override
        public String required(String ref, Step step) {
            String id = book.write(ref).id;
            step.take();
            return id;
        }

        @Override
        public String rejecting(String ref, Step step) {
            return required(ref, step);
        }

        @Override
        public String requiresNew(String ref, Step step) {
            return required(ref, step);
        }

        @Override
        public String nested(String ref, Step step) {
            return required(ref, step);
        }

        @Override
        public String outside(String ref, Step step) {
            return required(ref, step);
        }
    }
}
