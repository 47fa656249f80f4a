select table_schema from information_schema.tables where table_name in ('idempotent_ledger', 'IDEMPOTENT_LEDGER')
