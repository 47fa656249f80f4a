create table if not exists idempotent_ledger (
    id varchar(22) collate "C" not null primary key,
    expires_at bigint not null,
    outcome bytea
);

create index if not exists idempotent_ledger_expires_at on idempotent_ledger (expires_at);
