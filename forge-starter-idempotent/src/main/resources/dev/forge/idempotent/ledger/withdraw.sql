delete from idempotent_ledger where id = ? and outcome is null
