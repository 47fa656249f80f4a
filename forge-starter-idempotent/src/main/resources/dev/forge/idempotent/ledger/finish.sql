update idempotent_ledger set outcome = ? where id = ? and outcome is null
