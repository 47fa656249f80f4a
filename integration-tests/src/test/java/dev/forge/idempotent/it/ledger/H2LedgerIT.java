package dev.forge.idempotent.it.ledger;

import dev.forge.idempotent.it.support.Database;

class H2LedgerIT extends RaceContract {

    H2LedgerIT() {
        super(Database.H2);
    }
}
