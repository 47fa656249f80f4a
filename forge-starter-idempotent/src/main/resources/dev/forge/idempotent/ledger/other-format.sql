select id from idempotent_ledger where outcome is null or substring(outcome from 4 for 8) <> ? limit 1
