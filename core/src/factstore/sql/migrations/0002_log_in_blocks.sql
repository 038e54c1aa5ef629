-- Format 2 keeps the log in blocks. A row and an index entry for each fact took a fifth of a
-- write's time, and over a third of a store's size.

-- This lets go of the old table. Dropping the view would take packs' and users' views with it.
CREATE OR REPLACE VIEW factstore.log AS
    SELECT NULL::bigint AS e, NULL::text AS a, NULL::text AS v, NULL::bigint AS tx, NULL::text AS op WHERE false;
DROP FUNCTION IF EXISTS fs.logged_events;

-- A block is some assertions of one transaction, or some of its retractions: up to about a megabyte,
-- so that one is quick to rewrite and always fits in a line of a backup. The arrays run in parallel,
-- and fs.log_entry shows them as a row for each fact. Under the old name, a backup that began before
-- the upgrade would copy it as empty.
CREATE TABLE fs.log_block (
    tx         bigint NOT NULL,
    asserted   boolean NOT NULL,
    e          bigint[] NOT NULL,
    a          integer[] NOT NULL,
    v_integer  bigint[] NOT NULL,       -- a ref, or a boolean as 0 or 1
    v_time     timestamptz[] NOT NULL,  -- an instant, or a date as its midnight in UTC
    v_decimal  numeric[] NOT NULL,
    v_string   text[] NOT NULL
);

DO $$
DECLARE
    packed name;
BEGIN
    FOREACH packed IN ARRAY '{e,a,v_integer,v_time,v_decimal,v_string}'::name[] LOOP
        -- No plan needs their statistics, which would hold samples of values.
        EXECUTE format('ALTER TABLE fs.log_block ALTER %I SET STATISTICS 0', packed);
        BEGIN
            EXECUTE format('ALTER TABLE fs.log_block ALTER %I SET COMPRESSION lz4', packed);
        EXCEPTION WHEN feature_not_supported THEN
            -- Postgres's own compression is too slow for the write path.
            EXECUTE format('ALTER TABLE fs.log_block ALTER %I SET STORAGE EXTERNAL', packed);
        END;
    END LOOP;
END $$;

INSERT INTO fs.log_block
SELECT tx, asserted, array_agg(e), array_agg(a), array_agg(v_integer), array_agg(v_time), array_agg(v_decimal), array_agg(v_string)
FROM (
    SELECT *, sum(80 + coalesce(octet_length(v_string), 0)) OVER (
        PARTITION BY tx, asserted ORDER BY e, a ROWS UNBOUNDED PRECEDING) / 1000000 AS block
    FROM fs.log
) numbered
GROUP BY tx, asserted, block ORDER BY tx, asserted, block;

DROP TABLE fs.log;
CREATE INDEX ON fs.log_block (tx);

-- The present's views of string attributes move here, and leave out long strings. See factstore.views_of_the_present.
CREATE SCHEMA fs_short;
GRANT USAGE ON SCHEMA fs_short TO :"sandbox";
ALTER DEFAULT PRIVILEGES IN SCHEMA fs_short GRANT SELECT ON TABLES TO :"sandbox";
DO $$
DECLARE
    moved text;
BEGIN
    -- A backup that is being restored has its attributes, but no views yet.
    FOR moved IN SELECT ident FROM fs.attribute WHERE type = 'string' AND NOT never_long LOOP
        EXECUTE format('ALTER VIEW IF EXISTS fs_present.%I SET SCHEMA fs_short', moved);
    END LOOP;
END $$;

-- Their arguments change.
DROP FUNCTION IF EXISTS fs.typed_facts, fs.append;
