select outcome from idempotent_ledger where id = ? lock in share mode
