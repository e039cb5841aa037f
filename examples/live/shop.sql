CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL);
CREATE TABLE orders (
    id bigserial PRIMARY KEY,
    customer int NOT NULL REFERENCES customers,
    total numeric(10, 2) NOT NULL,
    placed timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON orders (customer);

INSERT INTO customers (name) SELECT 'Customer ' || n FROM generate_series(1, 1000) n;
INSERT INTO orders (customer, total) SELECT 1 + n % 1000, n % 500 + 0.99 FROM generate_series(1, 100000) n;
