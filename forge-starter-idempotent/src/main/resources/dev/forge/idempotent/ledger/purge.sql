delete from idempotent_ledger where id = ? and expires_at <= ?
