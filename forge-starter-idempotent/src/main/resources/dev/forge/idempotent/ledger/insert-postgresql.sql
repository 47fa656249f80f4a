insert into idempotent_ledger (id, expires_at) values (?, ?) on conflict (id) do nothing
