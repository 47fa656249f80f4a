create table if not exists idempotent_ledger (
    id char(22) character set ascii collate ascii_bin not null primary key,
    expires_at bigint not null,
    outcome longblob,
    index idempotent_ledger_expires_at (expires_at)
) engine = InnoDB;
