package dev.forge.idempotent.it.ledger;

import dev.forge.idempotent.it.support.Database;

class MariadbLedgerIT extends RaceContract {

    MariadbLedgerIT() {
        super(Database.MARIADB);
    }
}
