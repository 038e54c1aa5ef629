-- Reading stored claims. A claim says that an entity has a value, or no longer has it. Claims are kept in three places:
-- fs.confirmed, fs.claim, and, for direct writes, whatever was logged without an entry in fs.confirmed.
--
-- These functions take an array of fs.pair. As in fs.recount, they probe tables by index and join the results by hash.

-- An entity's row of fs.confirmed, and its bit there.
CREATE OR REPLACE FUNCTION fs.bucket_of(e bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT e >> 6 $$;

CREATE OR REPLACE FUNCTION fs.bit_of(e bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT 1::bigint << (e & 63)::integer $$;

-- The entities in a bitmap.
CREATE OR REPLACE FUNCTION fs.members_of(bucket bigint, members bigint) RETURNS TABLE (e bigint)
LANGUAGE sql IMMUTABLE AS $$
    SELECT 64 * bucket + 64 - unnest(array_positions(string_to_array(members::bit(64)::text, NULL), '1')) OFFSET 0
$$;

CREATE OR REPLACE FUNCTION fs.kind_of(initial text) RETURNS fs.claim_kind
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE initial WHEN 's' THEN 'stated'::fs.claim_kind WHEN 'n' THEN 'named' WHEN 'b' THEN 'blank'
                        WHEN 'p' THEN 'parts' WHEN 'd' THEN 'derived' END
$$;

-- fs.confirmed with a row for each entity and attribute. It is quick by transaction.
CREATE OR REPLACE VIEW fs.confirmed_entry AS
    SELECT m.e, k.a, c.tx, fs.kind_of(k.initial) AS kind
    FROM fs.confirmed c, fs.members_of(c.bucket, c.members) m,
         LATERAL (SELECT unnest(c.a) AS a, unnest(string_to_array(c.kinds, NULL)) AS initial) k;

-- A value's text in a form that is the same for equal values, such as 1.0 and 1.00.
CREATE OR REPLACE FUNCTION fs.comparable(a integer, v text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT CASE WHEN fs.is_decimal(a) THEN trim_scale(v::numeric)::text ELSE v END $$;

-- The reverse of fs.as_text.
CREATE OR REPLACE FUNCTION fs.from_text(a integer, v text)
RETURNS TABLE (v_string text, v_decimal numeric, v_boolean boolean, v_date date, v_instant timestamptz, v_ref bigint)
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN fs.is_string(a) THEN v END, CASE WHEN fs.is_decimal(a) THEN v::numeric END,
           CASE WHEN fs.is_boolean(a) THEN v::boolean END, CASE WHEN fs.is_date(a) THEN v::date END,
           CASE WHEN fs.is_instant(a) THEN v::timestamptz END, CASE WHEN fs.is_ref(a) THEN v::bigint END
$$;

-- The attribute that a pack has given this role, or NULL.
CREATE OR REPLACE FUNCTION fs.with_role(wanted text) RETURNS integer
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT id FROM fs.attribute WHERE role = wanted LIMIT 1);
END $$;

-- The claims about some pairs that transactions in (since, horizon] made, even if they were reverted or withdrawn.
-- Those with a valid_from are included whenever they were made. `home` and `place` are the table and row of the value.
--
-- With a `deciding` context, it skips entries of fs.confirmed that cannot win there: those below a higher one of the
-- same series, or of the same value. A year of daily exports then costs little more than one.
CREATE OR REPLACE FUNCTION fs.made_claims(pairs bigint[], since bigint, horizon bigint, deciding fs.context DEFAULT NULL)
RETURNS SETOF fs.made_claim LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_nestloop = off
SET enable_mergejoin = off SET enable_memoize = off SET jit = off SET work_mem = '256MB'
SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
DECLARE
    known_at   timestamptz := deciding.known_at;
    void       bigint[] := deciding.void;
    attributes integer[];
    is_many    integer[];
BEGIN
    SELECT array_agg(t.id), coalesce(array_agg(t.id) FILTER (WHERE t.many), '{}') INTO attributes, is_many
    FROM (SELECT DISTINCT fs.pair_attribute(unnest(pairs)) AS a) used,
         LATERAL (SELECT id, many FROM fs.attribute WHERE id = used.a AND (moved_in <= horizon) IS NOT TRUE OFFSET 0) t;

    RETURN QUERY
    WITH wanted AS MATERIALIZED (  -- the pairs as bitmaps
        SELECT fs.bucket_of(e) AS bucket, a, bit_or(fs.bit_of(e)) AS members
        FROM (SELECT fs.pair_entity(p) AS e, fs.pair_attribute(p) AS a FROM (SELECT unnest(pairs) AS p) u) pair
        WHERE a = ANY (attributes) GROUP BY 1, 2
    ), buckets AS MATERIALIZED (
        SELECT bucket, array_agg(a) AS numbers, array_agg(members) AS masks, bit_or(members) AS members
        FROM wanted GROUP BY bucket
    ), span AS MATERIALIZED (
        SELECT s.e, s.a, s.tx, s.ended, s.tableoid AS home, s.ctid AS place,
               fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v
        FROM buckets, fs.members_of(bucket, members) m, LATERAL (
            SELECT *, tableoid, ctid FROM fs.span
            WHERE e = m.e AND a = ANY (numbers) AND (ended IS NULL OR ended > since) AND tx <= horizon OFFSET 0
        ) s WHERE masks[array_position(numbers, s.a)] & fs.bit_of(s.e) <> 0
    ), claim_row AS MATERIALIZED (
        SELECT c.* FROM buckets, LATERAL (
            SELECT *, tableoid, ctid FROM fs.claim
            WHERE e BETWEEN 64 * bucket AND 64 * bucket + 63 AND a = ANY (numbers) OFFSET 0
        ) c
        WHERE masks[array_position(numbers, c.a)] & fs.bit_of(c.e) <> 0
          AND (c.tx > since OR c.valid_from IS NOT NULL) AND coalesce(c.moved_in, c.tx) <= horizon
    ), confirmed_bits AS MATERIALIZED (
        SELECT * FROM (
            SELECT buckets.bucket, c.a, c.tx, fs.kind_of(c.initial) AS kind,
                   c.members & masks[array_position(numbers, c.a)] AS members
            FROM buckets, LATERAL (
                SELECT tx, members, unnest(a) AS a, unnest(string_to_array(kinds, NULL)) AS initial FROM fs.confirmed
                WHERE bucket = buckets.bucket AND tx > since AND tx <= horizon
                  AND members & buckets.members <> 0 AND a && numbers OFFSET 0
            ) c
        ) matching WHERE members <> 0
    ), irregular AS (  -- bitmaps of the pairs that have had several values, and of those with a withdrawal
        SELECT fs.bucket_of(e) AS bucket, a, bit_or(fs.bit_of(e)) AS varied,
               bit_or(fs.bit_of(e)) FILTER (WHERE is_withdrawn) AS withdrawn
        FROM (SELECT e, a, false AS is_withdrawn FROM span WHERE ended IS NOT NULL OR a = ANY (is_many)
              GROUP BY e, a HAVING count(*) > 1 OR max(ended) IS NOT NULL
              UNION ALL SELECT e, a, true FROM claim_row WHERE kind = 'withdrawn') pair GROUP BY 1, 2
    ), entry AS MATERIALIZED (
        SELECT m.e, a, tx, kind FROM (
            SELECT bucket, a, tx, kind, members FROM confirmed_bits WHERE void IS NULL
            UNION ALL
            SELECT c.bucket, c.a, c.tx, c.kind, c.members & (~coalesce(bit_or(c.members) OVER higher, 0) | coalesce(
                       CASE WHEN d.series IS NULL OR c.a = ANY (is_many) THEN x.varied ELSE x.withdrawn END, 0))
            FROM confirmed_bits c
            JOIN fs.dated(ARRAY(SELECT DISTINCT tx FROM confirmed_bits WHERE tx <> ALL (void)), deciding) d
                ON d.tx = c.tx AND d.source IS NOT NULL
            LEFT JOIN irregular x ON x.bucket = c.bucket AND x.a = c.a
            WHERE void IS NOT NULL
            WINDOW higher AS (PARTITION BY c.bucket, c.a, c.kind, d.series, d.counts_from <= known_at
                              ORDER BY d.counts_from DESC, d.tiebreak DESC, c.tx DESC
                              ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
        ) kept, fs.members_of(bucket, members) m WHERE members <> 0 AND kind <> 'derived'
    )
    -- What was logged directly.
    SELECT s.e, s.a, s.tx, s.kind, true, s.v, NULL::timestamptz, NULL::bigint, s.home, s.place, NULL::integer
    FROM (
        SELECT e, a, tx, 'stated'::fs.claim_kind AS kind, v, home, place FROM span WHERE tx > since
        UNION ALL SELECT e, a, ended, 'cleared', v, NULL, NULL FROM span WHERE ended <= horizon
    ) s
    WHERE NOT EXISTS (SELECT FROM confirmed_bits c
                      WHERE c.bucket = fs.bucket_of(s.e) AND c.a = s.a AND c.tx = s.tx
                        AND c.members & fs.bit_of(s.e) <> 0)
    UNION ALL  -- Confirmations of values that still hold.
    SELECT c.e, c.a, c.tx, c.kind, false, s.v, NULL, NULL, s.home, s.place, NULL
    FROM entry c JOIN span s ON s.e = c.e AND s.a = c.a AND s.ended IS NULL AND s.tx <= c.tx
    WHERE c.kind IN ('stated', 'named')
    UNION ALL  -- Those of values that have ended. A probe for each, since a join would be quadratic in a long history.
    SELECT c.e, c.a, c.tx, c.kind, false, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref),
           NULL, NULL, s.tableoid, s.ctid, NULL
    FROM (
        SELECT c.* FROM entry c JOIN (SELECT e, a, max(ended) AS ended FROM span WHERE ended IS NOT NULL GROUP BY e, a) last
            ON last.e = c.e AND last.a = c.a AND last.ended > c.tx
        WHERE c.kind IN ('stated', 'named') OFFSET 0
    ) c, LATERAL (
        SELECT *, tableoid, ctid FROM fs.ended WHERE e = c.e AND a = c.a AND ended > c.tx
        ORDER BY ended LIMIT CASE WHEN c.a <> ALL (is_many) THEN 1 END
    ) s WHERE s.tx <= c.tx
    UNION ALL
    SELECT e, a, tx, kind, false, NULL, NULL, NULL, NULL, NULL, NULL FROM entry WHERE kind IN ('blank', 'parts')
    UNION ALL
    SELECT c.e, c.a, c.tx, c.kind, c.is_direct, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref),
           c.valid_from, c.withdraws, c.tableoid, c.ctid, NULL
    FROM claim_row c;
END $$;

-- The pairs in which some entities have, or had, a value or a claim of one.
CREATE OR REPLACE FUNCTION fs.pairs_on(entities bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT fs.pair(given, used.a) FROM unnest(entities) given, LATERAL (
        SELECT a FROM fs.span WHERE e = given UNION ALL SELECT a FROM fs.claim WHERE e = given OFFSET 0) used);
END $$;

-- The same for every entity, and one attribute.
CREATE OR REPLACE FUNCTION fs.pairs_of(attribute integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan SET enable_seqscan = on SET enable_bitmapscan = on SET jit = off AS $$
BEGIN
    RETURN ARRAY(SELECT fs.pair(e, attribute) FROM (
        SELECT e FROM fs.span WHERE a = attribute AND fs.is_indexed(a, v_string)
        UNION SELECT e FROM fs.claim WHERE a = attribute AND fs.is_indexed(a, v_string)) used ORDER BY e);
END $$;

-- The pairs about which some transactions logged or claimed anything, apart from their own provenance.
CREATE OR REPLACE FUNCTION fs.pairs_in(transactions bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET jit = off SET work_mem = '256MB' AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT fs.pair(used.e, used.a) FROM unnest(transactions) given, LATERAL (
        SELECT e, a FROM fs.log_entry WHERE tx = given AND e <> given
        UNION ALL SELECT e, a FROM fs.confirmed_entry WHERE tx = given
        UNION ALL SELECT e, a FROM fs.claim WHERE tx = given OFFSET 0) used);
END $$;

-- The transactions that have one of these entities as their source, or cite it as evidence.
CREATE OR REPLACE FUNCTION fs.transactions_citing(sources bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    evidence integer := fs.with_role('evidence');
BEGIN
    RETURN ARRAY(SELECT DISTINCT found.tx FROM unnest(sources) given, LATERAL (
        SELECT tx FROM fs.reading WHERE source = given
        UNION ALL SELECT e FROM fs.span WHERE a = evidence AND v_ref = given AND fs.is_ref(a) OFFSET 0) found ORDER BY 1);
END $$;

CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON fs.reading
    FOR EACH STATEMENT EXECUTE FUNCTION fs.refuse_rewrite();
CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON fs.confirmed
    FOR EACH STATEMENT EXECUTE FUNCTION fs.refuse_rewrite();
CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON fs.claim
    FOR EACH STATEMENT EXECUTE FUNCTION fs.refuse_rewrite();
ALTER TABLE fs.reading ENABLE ALWAYS TRIGGER append_only;
ALTER TABLE fs.confirmed ENABLE ALWAYS TRIGGER append_only;
ALTER TABLE fs.claim ENABLE ALWAYS TRIGGER append_only;
