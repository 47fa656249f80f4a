create table if not exists idempotent_ledger (
    id varchar_casesensitive(22) not null primary key,
    expires_at bigint not null,
    outcome varbinary
);

create index if not exists idempotent_ledger_expires_at on idempotent_ledger (expires_at);
