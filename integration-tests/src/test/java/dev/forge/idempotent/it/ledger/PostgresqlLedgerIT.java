package dev.forge.idempotent.it.ledger;

import dev.forge.idempotent.it.support.Database;

class PostgresqlLedgerIT extends RaceContract {

    PostgresqlLedgerIT() {
        super(Database.POSTGRESQL);
    }
}
