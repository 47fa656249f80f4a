select id from idempotent_ledger where expires_at <= ? order by expires_at limit ?
