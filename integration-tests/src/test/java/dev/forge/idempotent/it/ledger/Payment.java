package dev.forge.idempotent.it.ledger;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Version;

@Entity
public class Payment {

    @Id
    String id;

    public String ref;

    @Version
    int version;
}
