CREATE TABLE orders (
    id       BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    no       VARCHAR(64) NOT NULL UNIQUE,
    item     VARCHAR(40) NOT NULL,
    quantity INT         NOT NULL,
    status   VARCHAR(16) NOT NULL
);

CREATE TABLE stock (
    item     VARCHAR(40) PRIMARY KEY,
    quantity INT    NOT NULL,
    version  BIGINT NOT NULL DEFAULT 0
);

INSERT INTO stock (item, quantity) VALUES ('coffee', 1000), ('tea', 1000);
