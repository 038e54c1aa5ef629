-- Format 5 has a relation for each kind of thing. routines/57_kind_rows.sql says how they are read.

CREATE SCHEMA kinds;
GRANT USAGE ON SCHEMA kinds TO :"readers";
ALTER DEFAULT PRIVILEGES IN SCHEMA kinds GRANT SELECT ON TABLES TO :"readers";

-- The same relations, straight from their stored rows. `query` reads them when those are up to date.
CREATE SCHEMA fs_stored;
GRANT USAGE ON SCHEMA fs_stored TO :"sandbox";
ALTER DEFAULT PRIVILEGES IN SCHEMA fs_stored GRANT SELECT ON TABLES TO :"sandbox";

-- Locked to change a kind's relation or its stored rows. Where the writer lock is needed too, this comes first.
CREATE TABLE fs.kinds_lock ();

-- The names of a kind and its columns. They depend on which came first, and queries rely on them, so backups keep them.
CREATE TABLE fs.kind (
    origin      text PRIMARY KEY,  -- 'pack:orders', 'namespace:boat', or 'shape:' and the shape's entity
    name        text NOT NULL,
    attributes  integer[] NOT NULL DEFAULT '{}',
    columns     text[] NOT NULL DEFAULT '{}'
);

-- What decides a kind's rows. An entity has a row if it has one of `keys`, or else all of `needs`.
CREATE TYPE fs.kind_spec AS (
    number      integer,    -- of its stored table, fs.kind_N. Other members or other types mean a new number.
    keys        integer[],
    needs       integer[],
    same_as     integer,    -- the attribute with that role, or NULL
    attributes  integer[],  -- one for each column
    arrays      integer[]   -- those of them that are many-valued
);
CREATE SEQUENCE fs.kind_number AS integer;

-- Each relation as it was last made. It lags behind fs.kind while a reader's transaction holds the relation.
CREATE TABLE fs.kind_view (
    origin    text PRIMARY KEY,
    name      text NOT NULL,
    title     text,                -- the name that a person confirmed for it
    doc       text,
    columns   text[] NOT NULL,
    spec      fs.kind_spec NOT NULL,
    stored    integer[] NOT NULL,  -- the attributes that its table has. With none, there is no table.
    script    bytea NOT NULL,      -- the SHA-256 of the SQL that made it
    obstacle  text,                -- why it could not be changed
    wanted    fs.kind_spec,        -- with an obstacle, what it should have
    is_wrong  boolean NOT NULL DEFAULT false,  -- that has other members or types, so its stored rows are of no use
    own       integer[] NOT NULL DEFAULT '{}'  -- the attributes that are meant for this kind alone
);

-- How far each kind's stored rows have come.
CREATE TABLE fs.kind_progress (
    number    integer PRIMARY KEY,
    tx        bigint NOT NULL,                  -- they are the kind's rows as of this transaction
    total     bigint NOT NULL DEFAULT 0,
    analyzed  bigint NOT NULL DEFAULT 0,        -- `total` at the last ANALYZE
    awaited   integer[] NOT NULL DEFAULT '{}'   -- attributes that its table needs before it can go on
);

-- What fs.kinds_basis() gave when the relations were last made, and whether some could not be.
CREATE TABLE fs.kinds_defined (
    only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    basis       text,
    is_held_up  boolean NOT NULL DEFAULT false
);
INSERT INTO fs.kinds_defined DEFAULT VALUES;

-- Entities are added in order of ID, so room left in these pages is seldom used.
ALTER INDEX fs.live_e_a_idx SET (fillfactor = 100);

-- Each of these is all of fs.span under another name, with another count of entities in its statistics.
-- routines/82_sizes.sql says why. Each is the only partition of the next, so fs.sized_100 is the root.
DO $$
DECLARE
    inner_table text := 'fs.span';
    size        integer;
BEGIN
    FOREACH size IN ARRAY '{1000000,100000,10000,1000,100}'::integer[] LOOP
        EXECUTE format($script$
            CREATE TABLE fs.sized_%1$s (LIKE fs.span) PARTITION BY LIST (v_boolean);
            ALTER TABLE fs.sized_%1$s ALTER e SET (n_distinct_inherited = %1$s), ALTER e SET STATISTICS 1, %3$s;
            ALTER TABLE fs.sized_%1$s ATTACH PARTITION %2$s DEFAULT$script$,
            size, inner_table, (SELECT string_agg(format('ALTER %I SET STATISTICS 0', attname), ', ') FROM pg_attribute
                                WHERE attrelid = 'fs.span'::regclass AND attnum > 0 AND attname <> 'e'));
        inner_table := 'fs.sized_' || size;
    END LOOP;
END $$;
-- A large attribute has about a tenth of the values, and a join of two such keeps most of its rows.
ALTER TABLE fs.live ALTER e SET (n_distinct = -0.1);
ALTER TABLE ONLY fs.span ALTER e SET (n_distinct_inherited = -0.1);
-- Some refs have few targets. Past a hundred or so probes by target, reading the attribute in order is the safer plan.
ALTER TABLE fs.live ALTER v_ref SET (n_distinct = 300);

-- Their arguments change.
DROP FUNCTION IF EXISTS fs.create_views, fs.compare_with_store;
