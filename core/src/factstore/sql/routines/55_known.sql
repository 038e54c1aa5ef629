-- What readers see of claims: the claims themselves, and the values that were known at a time.

CREATE OR REPLACE VIEW factstore.readings AS
    SELECT tx, source, issued_at, read_at, series FROM fs.reading WHERE fs.is_within(tx, (SELECT factstore.horizon()));

-- One attribute, or for NULL all but the bookkeeping and the kernel's.
CREATE OR REPLACE FUNCTION fs.chosen_attributes(wanted text) RETURNS integer[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT id FROM fs.attribute WHERE ident = wanted
                 UNION ALL SELECT id FROM fs.attribute
                 WHERE wanted IS NULL AND role IS DISTINCT FROM 'bookkeeping' AND ident NOT LIKE 'fs/%')
$$;

-- Their pairs, for some entities or for all. A set for each attribute keeps a ranking small.
CREATE OR REPLACE FUNCTION fs.chosen_pairs(wanted text, entities bigint[]) RETURNS SETOF bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    numbers integer[] := fs.chosen_attributes(wanted);
BEGIN
    IF entities IS NULL THEN
        RETURN QUERY SELECT pairs FROM unnest(numbers) a, fs.pairs_of(a) pairs WHERE pairs <> '{}';
    ELSIF wanted IS NULL THEN
        RETURN NEXT ARRAY(SELECT p FROM unnest(fs.pairs_on(entities)) p WHERE fs.pair_attribute(p) = ANY (numbers));
    ELSE
        RETURN NEXT ARRAY(SELECT fs.pair(e, numbers[1]) FROM unnest(entities) e
                          WHERE e BETWEEN 1 AND 1e12 AND numbers <> '{}');
    END IF;
END $$;

-- The claims that stand, as of factstore.as_of. NULL stands for every attribute, or every entity.
CREATE OR REPLACE FUNCTION factstore.claims(ident text, entities bigint[] DEFAULT NULL)
RETURNS TABLE (
    e bigint, a text, v text, kind text, source bigint, series text, counts_from timestamptz, valid_from timestamptz,
    upcoming boolean, tx bigint, rank text
) LANGUAGE sql STABLE SECURITY DEFINER ROWS 10000 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT c.e, (SELECT t.ident FROM fs.attribute t WHERE t.id = c.a), c.v, c.kind::text, c.source, c.series, c.counts_from,
           c.valid_from, NOT fs.is_in_effect(c.counts_from, c.valid_from, NULL, context.now), c.tx, c.rank
    FROM fs.context_at(factstore.as_of()) context, fs.chosen_pairs(ident, entities) pairs,
         fs.standing_claims(pairs, context, true) c
$$;

-- For `entity`: rows of (attribute, value, source, counts_from, valid_from, tx, whether it is upcoming), highest first.
-- It looks only at attributes that a source has claimed, since a long history of direct writes is slow to rank.
CREATE OR REPLACE FUNCTION factstore.sourced_claims(entity bigint, as_of bigint)
RETURNS TABLE (a integer, v text, source bigint, counts_from timestamptz, valid_from timestamptz, tx bigint, upcoming boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    pairs bigint[] := ARRAY(
        SELECT fs.pair(entity, number) FROM fs.confirmed, unnest(a) number
        WHERE bucket = fs.bucket_of(entity) AND members & fs.bit_of(entity) <> 0
        UNION SELECT fs.pair(e, a) FROM fs.claim WHERE e = entity AND NOT is_direct);
BEGIN
    RETURN QUERY
    SELECT a, v, source, counts_from, valid_from, tx, NOT fs.is_in_effect(counts_from, valid_from, NULL, context.now)
    FROM fs.context_at(as_of) context, fs.standing_claims(pairs, context, true)
    WHERE pairs <> '{}' AND kind IN ('stated', 'named') AND source IS NOT NULL ORDER BY kind, rank DESC;
END $$;

-- The kernel's own facts, which no source can claim. They are the same at any known_at.
CREATE OR REPLACE VIEW fs_known.kernel AS
    SELECT e, a, v, tx FROM (
        SELECT e, a, v, tx, ended FROM fs.named_span WHERE a LIKE 'fs/%' UNION ALL SELECT *, NULL FROM fs.stamp
    ) held WHERE (ended IS NULL OR ended > (SELECT factstore.horizon())) AND fs.is_within(tx, (SELECT factstore.horizon()));

-- The values of one attribute that were known, for all entities.
--
-- Most entities have only ever had one value, against which nothing was said. Such a value was known if any claim of it
-- counts, which is several times quicker to work out than fs.winners. Only the other entities are ranked.
CREATE OR REPLACE FUNCTION fs.known_whole(attribute fs.attribute, context fs.context)
RETURNS TABLE (e bigint, v text, tx bigint) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan SET enable_nestloop = off SET enable_mergejoin = off SET jit = off
SET work_mem = '256MB' SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
#variable_conflict use_column
DECLARE
    number   integer := attribute.id;
    horizon  bigint := context.horizon;
    void     bigint[] := context.void;
    known_at timestamptz := context.known_at;
    -- What describes a source is known from that source's date, so it is always ranked.
    is_plain boolean := (attribute.role IN ('issued_at', 'description')) IS NOT TRUE;
BEGIN
    IF NOT EXISTS (SELECT FROM fs.candidate WHERE a = number AND fs.is_indexed(a, v_string)) THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH packed AS MATERIALIZED (
        SELECT bucket, tx, members, fs.kind_of(substr(kinds, array_position(a, number), 1)) AS kind
        FROM fs.confirmed WHERE number = ANY (a) AND tx <= horizon
    ), held AS MATERIALIZED (
        SELECT e, tx, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v
        FROM fs.live WHERE a = number AND fs.is_indexed(a, v_string)
    ), contested AS MATERIALIZED (
        SELECT e FROM fs.ended WHERE a = number AND fs.is_indexed(a, v_string)
        UNION SELECT e FROM fs.claim WHERE a = number AND fs.is_indexed(a, v_string)
        UNION SELECT e FROM held WHERE attribute.many GROUP BY e HAVING count(*) > 1
        UNION SELECT e FROM held WHERE NOT is_plain OR tx > horizon
    ), doubted AS MATERIALIZED (
        SELECT e FROM contested
        UNION ALL SELECT e FROM fs.unlisted_part
        UNION ALL SELECT m.e FROM (
            SELECT bucket, bit_or(members) AS members FROM packed WHERE kind NOT IN ('stated', 'named') GROUP BY bucket
        ) other, fs.members_of(bucket, members) m
    ), stamp AS MATERIALIZED (
        SELECT * FROM fs.dated(ARRAY(SELECT tx FROM packed UNION SELECT DISTINCT tx FROM held WHERE tx <= horizon
                                     EXCEPT SELECT unnest(void)), context)
    ), confirmed AS (
        SELECT m.e, tx, kind, counts_from FROM (
            SELECT c.bucket, c.tx, c.kind, d.counts_from, c.members & ~coalesce(bit_or(c.members) OVER higher, 0) AS members
            FROM packed c JOIN stamp d ON d.tx = c.tx AND d.source IS NOT NULL AND d.counts_from <= known_at
            WINDOW higher AS (PARTITION BY c.bucket ORDER BY c.kind, d.counts_from DESC, d.tiebreak DESC, c.tx DESC
                              ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
        ) highest, fs.members_of(bucket, members) m WHERE members <> 0
    ), decided AS MATERIALIZED (
        SELECT * FROM (
            SELECT l.e, l.v,
                   CASE WHEN c.kind = 'stated' AND (c.counts_from <= direct_from) IS NOT TRUE THEN c.tx
                        WHEN direct_from IS NOT NULL THEN l.tx ELSE c.tx END AS tx,
                   -- A key whose first claim no longer stands can be known with none.
                   l.e IN (SELECT e FROM doubted)
                   OR (attribute.is_identity AND (s.tx IS NULL OR (own.tx IS NOT NULL AND s.source IS NULL))) AS is_ranked
            FROM held l LEFT JOIN confirmed c ON c.e = l.e
            LEFT JOIN packed own ON own.bucket = fs.bucket_of(l.e) AND own.tx = l.tx AND own.members & fs.bit_of(l.e) <> 0
            LEFT JOIN stamp s ON s.tx = l.tx,
            LATERAL (SELECT CASE WHEN own.tx IS NULL AND s.counts_from <= known_at THEN s.counts_from END AS direct_from) d
        ) every WHERE tx IS NOT NULL OR is_ranked
    )
    SELECT e, v, tx FROM decided WHERE NOT is_ranked
    UNION ALL
    SELECT e, v, tx FROM fs.winners(ARRAY(
        SELECT fs.pair(e, number) FROM (SELECT e FROM decided WHERE is_ranked UNION SELECT e FROM contested) rest
    ), context) WHERE v IS NOT NULL;
END $$;

-- The values that were known at a moment, as of factstore.as_of.
CREATE OR REPLACE FUNCTION factstore.known(ident text, moment timestamptz, entities bigint[] DEFAULT NULL)
RETURNS TABLE (e bigint, a text, v text, tx bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 100000 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    IF ident IS NULL OR ident LIKE 'fs/%' THEN
        RETURN QUERY EXECUTE 'SELECT * FROM fs_known.kernel WHERE ($1 IS NULL OR a = $1) AND ($2 IS NULL OR e = ANY ($2))'
            USING ident, entities;
    END IF;
    IF moment IS NULL OR ident LIKE 'fs/%' THEN
        RETURN;
    ELSIF entities IS NULL THEN
        RETURN QUERY SELECT w.e, t.ident, w.v, w.tx
        FROM fs.context_at(factstore.horizon(), moment) context, unnest(fs.chosen_attributes(known.ident)) number,
             LATERAL (SELECT t AS whole, t.ident FROM fs.attribute t WHERE id = number OFFSET 0) t, fs.known_whole(t.whole, context) w;
    ELSE
        RETURN QUERY SELECT w.e, coalesce(known.ident, (SELECT t.ident FROM fs.attribute t WHERE t.id = w.a)), w.v, w.tx
        FROM fs.context_at(factstore.horizon(), moment) context, fs.chosen_pairs(known.ident, entities) pairs,
             fs.winners(pairs, context) w
        WHERE w.v IS NOT NULL;
    END IF;
END $$;

-- If this row of fs.span or fs.claim holds a value that was known at factstore.known_at: the transaction that claimed it.
--
-- Ranking one entity at a time suits a query about a few, and is far slower than factstore.known for many.
-- So it counts its rankings, and past a limit tells `query` to start again the other way. The count and the
-- last ranking are kept in settings, which end with the transaction.
CREATE OR REPLACE FUNCTION fs.known_in(entity bigint, attribute integer, home oid, place tid) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER COST 100000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last jsonb := nullif(current_setting('factstore.last_ranking', true), '');
    pair bigint := fs.pair(entity, attribute);
BEGIN
    IF (last->>'pair')::bigint IS DISTINCT FROM pair THEN
        IF (last->>'count')::integer >= 60 THEN
            RAISE SQLSTATE 'FS001' USING MESSAGE = 'This query is about too many entities to rank one at a time.';
        END IF;
        last := jsonb_build_object('pair', pair, 'count', coalesce((last->>'count')::integer, 0) + 1, 'winners', (
            SELECT jsonb_object_agg(w.home || ' ' || w.place, w.tx)
            FROM fs.winners(ARRAY[pair],
                            fs.context_at(factstore.horizon(), current_setting('factstore.known_at')::timestamptz)) w
            WHERE w.v IS NOT NULL));
        PERFORM set_config('factstore.last_ranking', last::text, true);
    END IF;
    RETURN last->'winners'->>(home || ' ' || place);
END $$;

-- Every value that was ever held or claimed, in a form that a filter or a join can probe by index.
CREATE OR REPLACE VIEW fs.candidate AS
    SELECT e, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref, tableoid AS home, ctid AS place FROM fs.span
    UNION ALL
    SELECT e, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref, tableoid, ctid FROM fs.claim;

-- A view for each type, and one for string keys, of which `query` picks an attribute's rows by `a`.
DO $$
DECLARE
    kind record;
BEGIN
    FOR kind IN VALUES
        ('string', 'v_string', 'fs.is_short(v_string) OR fs.is_long(v_string)'),
        ('key', 'v_string', 'fs.is_short(v_string)'),
        ('decimal', 'v_decimal', 'true'), ('boolean', 'v_boolean', 'true'), ('date', 'v_date', 'v_instant IS NULL'),
        ('instant', 'v_instant', 'true'), ('ref', 'v_ref', 'true')
    LOOP
        EXECUTE format('CREATE OR REPLACE VIEW fs_known.%I AS SELECT e, a, %I AS v, fs.known_in(e, a, home, place) AS tx
                        FROM fs.candidate WHERE (%s) AND fs.known_in(e, a, home, place) IS NOT NULL',
                       kind.column1, kind.column2, kind.column3);
    END LOOP;
END $$;

CREATE OR REPLACE VIEW fs_known.facts AS
    SELECT * FROM (
        SELECT c.e, t.ident AS a, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v,
               fs.known_in(c.e, t.id, home, place) AS tx
        FROM fs.candidate c JOIN fs.attribute t ON t.id = c.a
        WHERE fs.is_indexed(c.a, c.v_string) AND t.role IS DISTINCT FROM 'bookkeeping' AND t.ident NOT LIKE 'fs/%'
    ) claimed WHERE tx IS NOT NULL
    UNION ALL
    SELECT * FROM fs_known.kernel;

-- The entities with no key to which a source would bring this one back, newest first.
CREATE OR REPLACE FUNCTION factstore.former_holders(ident text, key text) RETURNS SETOF bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
    SELECT f.e FROM fs.attribute t, fs.former_holders(t.id, t.type, key) f (e)
    WHERE t.ident = former_holders.ident AND fs.takes_key_back(f.e, t.id, true)
$$;

-- Every value that these entities have had or been claimed to have, whether or not the claim stands; or, given
-- a ref attribute, every such ref to them. An excision must reach all of it.
CREATE OR REPLACE FUNCTION factstore.ever_claimed(entities bigint[], through text DEFAULT NULL)
RETURNS TABLE (e bigint, a text, v text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off
SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
    SELECT DISTINCT c.e, (SELECT ident FROM fs.attribute WHERE id = c.a),
                    fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)
    FROM unnest(entities) given, LATERAL (
        SELECT * FROM fs.candidate WHERE through IS NULL AND e = given
        UNION ALL SELECT * FROM fs.candidate
                  WHERE a = (SELECT fs.number_of(through)) AND v_ref = given AND fs.is_ref(a) OFFSET 0
    ) c WHERE num_nonnulls(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) > 0
$$;

-- The values that an upgrade or a revert left as they were, though their claims give others.
CREATE OR REPLACE FUNCTION factstore.unsettled()
RETURNS TABLE (e bigint, a text, held text, claimed text, claimed_in bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT s.e, (SELECT ident FROM fs.attribute WHERE id = s.a), s.held, s.wanted, s.by_tx
    FROM fs.settlement(ARRAY(SELECT pair FROM fs.due WHERE at IS NULL), fs.context_at()) s
    WHERE s.step IN ('assert', 'retract')
$$;
