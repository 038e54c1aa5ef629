-- Format 3 keeps claims: what each source says, whether or not that changed a value. The log can't show
-- a claim that changed nothing, so these tables are primary data, like the log. routines/33_claims.sql reads them.

-- The earliest in fs.due, kept where every write looks anyway.
ALTER TABLE fs.store ADD due_at timestamptz;

ALTER TABLE fs.attribute
    ADD role     text,    -- from the `roles` of its pack's manifest
    ADD moved_to integer, -- the attribute that has taken over its claims
    ADD moved_in bigint;  -- and the transaction that moved them
CREATE INDEX ON fs.attribute (role) WHERE role IS NOT NULL;

-- While a table is empty, all its indexes look equally cheap, and a plan made then could go on to read one whole
-- for each probe by its second column. `WHERE first_column IS NOT NULL` keeps an index from such plans.
DROP INDEX fs.ended_e_a_ended_idx;
CREATE INDEX ON fs.ended (e, a, ended) WHERE e IS NOT NULL;

--   stated     the entity has this value
--   named      the entity was named by this key, which counts only where no stated value does
--   retracted  it no longer has this value
--   cleared    it no longer has a value here: a retraction with no source
--   blank      it no longer has the value that the source's series gave it
--   parts      it has no parts keyed by this attribute but those that the transaction lists
--   withdrawn  another source's claim of this value was a misreading
--   derived    no claim: the transaction only logged a change of winner
CREATE TYPE fs.claim_kind AS ENUM ('stated', 'named', 'retracted', 'cleared', 'blank', 'parts', 'withdrawn', 'derived');

-- A transaction that has a source.
CREATE TABLE fs.reading (
    tx         bigint PRIMARY KEY,
    source     bigint NOT NULL,
    issued_at  timestamptz,           -- NULL: the source's own date, whatever that becomes
    read_at    timestamptz NOT NULL,  -- when the source was first read with this issued_at
    tiebreak   text NOT NULL,         -- the source's key
    series     text
);
CREATE INDEX ON fs.reading (source, tx) WHERE source IS NOT NULL;

-- Claims that need no value of their own: those of the values held straight after `tx`, and those with none.
-- A row stands for up to 64 entities, the bits of `members`, whose IDs divided by 64 give `bucket`.
-- Where an entity and attribute appear here, what `tx` logged about them is no further claim.
CREATE TABLE fs.confirmed (
    bucket   bigint NOT NULL,
    tx       bigint NOT NULL,
    members  bigint NOT NULL,
    a        integer[] NOT NULL,
    kinds    text NOT NULL  -- for each of `a`, the initial of its fs.claim_kind
);
CREATE INDEX ON fs.confirmed (bucket, tx) WHERE bucket IS NOT NULL;
CREATE INDEX ON fs.confirmed (tx);

-- The other claims: outranked and upcoming values, retractions, withdrawals, and those of a moved attribute.
CREATE TABLE fs.claim (
    e           bigint NOT NULL,
    tx          bigint NOT NULL,
    valid_from  timestamptz,
    withdraws   bigint,  -- the source whose claim is withdrawn
    moved_in    bigint,  -- the transaction that moved it here from another attribute
    v_ref       bigint,
    v_instant   timestamptz,
    a           integer NOT NULL,
    kind        fs.claim_kind NOT NULL,
    v_date      date,
    v_boolean   boolean,
    is_direct   boolean NOT NULL,
    v_decimal   numeric,
    v_string    text
);
CREATE INDEX ON fs.claim (e, a) WHERE e IS NOT NULL;
CREATE INDEX ON fs.claim (tx);
CREATE INDEX ON fs.claim (withdraws) WHERE withdraws IS NOT NULL;
CREATE INDEX ON fs.claim (a, v_string)  WHERE a < 2000000 AND fs.is_short(v_string);
CREATE INDEX ON fs.claim (a, v_decimal) WHERE a BETWEEN 2000000 AND 2999999;
CREATE INDEX ON fs.claim (a, v_ref)     WHERE a >= 6000000;
CREATE INDEX ON fs.claim (a, v_instant, v_date, v_boolean) WHERE a BETWEEN 3000000 AND 5999999 OR fs.is_long(v_string);

-- The parts that some list of their whole's parts may lack. Only these can be lost, which spares a ranking the search.
CREATE TABLE fs.unlisted_part (e bigint PRIMARY KEY);

-- Entities and attributes to rank again from `at`. With no time they wait to be asked for: their values
-- differ from their claims for a reason that a person should see, such as an upgrade.
CREATE TABLE fs.due (
    pair  bigint NOT NULL,  -- see fs.pair
    at    timestamptz
);
CREATE INDEX ON fs.due (at);

-- What `query` reads under known_at.
CREATE SCHEMA fs_known;
GRANT USAGE ON SCHEMA fs_known TO :"sandbox";
ALTER DEFAULT PRIVILEGES IN SCHEMA fs_known GRANT SELECT ON TABLES TO :"sandbox";

-- Passed between functions ------------------------------------------------------------------

-- A claim as it was made, with its value as text. `home` and `place` find the row that holds the value.
CREATE TYPE fs.made_claim AS (
    e           bigint,
    a           integer,
    tx          bigint,
    kind        fs.claim_kind,
    is_direct   boolean,  -- it has no source
    v           text,
    valid_from  timestamptz,
    withdraws   bigint,
    home        oid,
    place       tid,
    n           integer   -- its place in the call that is being written
);

-- The circumstances of a ranking.
CREATE TYPE fs.context AS (
    horizon   bigint,           -- the last transaction that counts
    void      bigint[],         -- those that a revert takes out
    known_at  timestamptz,      -- NULL for the present
    now       timestamptz,      -- in the present, a later valid_from is upcoming
    -- Of a call that is about to be written: its reading, the date that it gives its source, its claims, and what it
    -- adds to fs.unlisted_part.
    reading   fs.reading,
    dated     timestamptz,
    pending   fs.made_claim[],
    unlisted  bigint[]
);

-- What a call with a source or a withdrawal has beyond a plain one. The arrays run parallel to its facts.
CREATE TYPE fs.sourcing AS (
    source_slot  integer,
    issued_at    timestamptz,
    series       text,
    kinds        fs.claim_kind[],
    valid_from   timestamptz[],
    withdraws    integer[]  -- the slot of a source
);

-- Their arguments or results change.
DROP FUNCTION IF EXISTS fs.transact, factstore.write;
