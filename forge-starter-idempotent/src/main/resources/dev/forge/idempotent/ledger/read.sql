select outcome from idempotent_ledger where id = ?
