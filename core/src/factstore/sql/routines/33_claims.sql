-- Reading claims: a source's word, or a direct write's, that an entity has a value or no longer has it.
-- They come from three places: fs.confirmed, fs.claim, and whatever was logged without an entry in fs.confirmed.
--
-- These functions take an array of fs.pair. As in fs.recount, they probe tables by index and join the results by hash.

CREATE OR REPLACE FUNCTION fs.pair_entity(pair bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT pair >> 23 $$;

CREATE OR REPLACE FUNCTION fs.pair_attribute(pair bigint) RETURNS integer
LANGUAGE sql IMMUTABLE AS $$ SELECT (pair & 8388607)::integer $$;

-- An entity's row of fs.confirmed, and its bit there.
CREATE OR REPLACE FUNCTION fs.bucket_of(e bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT e >> 6 $$;

CREATE OR REPLACE FUNCTION fs.bit_of(e bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT 1::bigint << (e & 63)::integer $$;

CREATE OR REPLACE FUNCTION fs.kind_of(initial text) RETURNS fs.claim_kind
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE initial WHEN 's' THEN 'stated'::fs.claim_kind WHEN 'n' THEN 'named' WHEN 'b' THEN 'blank'
                        WHEN 'p' THEN 'parts' WHEN 'd' THEN 'derived' END
$$;

-- fs.confirmed with a row for each entity and attribute. It is quick by transaction.
CREATE OR REPLACE VIEW fs.confirmed_entry AS
    SELECT m.e, k.a, c.tx, fs.kind_of(k.initial) AS kind
    FROM fs.confirmed c,
         LATERAL (SELECT e FROM (SELECT generate_series(64 * c.bucket, 64 * c.bucket + 63) AS e) every
                  WHERE c.members & fs.bit_of(e) <> 0 OFFSET 0) m,
         LATERAL (SELECT unnest(c.a) AS a, unnest(string_to_array(c.kinds, NULL)) AS initial) k;

-- A value's text, the same for equal values.
CREATE OR REPLACE FUNCTION fs.comparable(a integer, v text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT CASE WHEN a / 1000000 = 2 THEN trim_scale(v::numeric)::text ELSE v END $$;

-- The reverse of fs.as_text.
CREATE OR REPLACE FUNCTION fs.from_text(a integer, v text)
RETURNS TABLE (v_string text, v_decimal numeric, v_boolean boolean, v_date date, v_instant timestamptz, v_ref bigint)
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN a / 1000000 = 1 THEN v END, CASE WHEN a / 1000000 = 2 THEN v::numeric END,
           CASE WHEN a / 1000000 = 3 THEN v::boolean END, CASE WHEN a / 1000000 = 4 THEN v::date END,
           CASE WHEN a / 1000000 = 5 THEN v::timestamptz END, CASE WHEN a / 1000000 = 6 THEN v::bigint END
$$;

-- The attribute that a pack has given this role, or NULL.
CREATE OR REPLACE FUNCTION fs.with_role(wanted text) RETURNS integer
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT id FROM fs.attribute WHERE role = wanted LIMIT 1);
END $$;

-- The claims about some pairs that transactions in (since, horizon] made, whether or not they stand.
-- Those with a valid_from are included whenever they were made.
CREATE OR REPLACE FUNCTION fs.made_claims(pairs bigint[], since bigint, horizon bigint) RETURNS SETOF fs.made_claim
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_nestloop = off
SET enable_mergejoin = off SET enable_memoize = off SET jit = off SET work_mem = '256MB'
SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
BEGIN
    RETURN QUERY
    WITH given AS MATERIALIZED (
        SELECT fs.pair_entity(p) AS e, fs.pair_attribute(p) AS a FROM (SELECT DISTINCT unnest(pairs) AS p) u
    ), pair AS MATERIALIZED (
        SELECT given.*, t.many FROM given JOIN (
            SELECT t.* FROM (SELECT DISTINCT a FROM given) used,
                 LATERAL (SELECT id, many, moved_in FROM fs.attribute WHERE id = used.a OFFSET 0) t OFFSET 0
        ) t ON t.id = given.a
        WHERE (t.moved_in <= horizon) IS NOT TRUE
    ), span AS MATERIALIZED (
        SELECT p.e, p.a, s.* FROM pair p, LATERAL (
            SELECT tx, ended, tableoid AS home, ctid AS place,
                   fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v
            FROM fs.span WHERE e = p.e AND a = p.a AND (ended IS NULL OR ended > since) AND tx <= horizon OFFSET 0
        ) s
    ), entry AS MATERIALIZED (
        SELECT p.e, p.a, p.many, c.tx, fs.kind_of(c.initial) AS kind FROM (
            SELECT near.bucket, c.* FROM (SELECT fs.bucket_of(e) AS bucket, bit_or(fs.bit_of(e)) AS wanted FROM pair GROUP BY 1) near,
            LATERAL (
                SELECT tx, members, unnest(a) AS a, unnest(string_to_array(kinds, NULL)) AS initial FROM fs.confirmed
                WHERE bucket = near.bucket AND tx > since AND tx <= horizon AND members & near.wanted <> 0 OFFSET 0
            ) c OFFSET 0
        ) c JOIN pair p ON fs.bucket_of(p.e) = c.bucket AND p.a = c.a AND c.members & fs.bit_of(p.e) <> 0
    )
    -- What was logged directly.
    SELECT s.e, s.a, s.tx, s.kind, true, s.v, NULL::timestamptz, NULL::bigint, s.home, s.place, NULL::integer
    FROM (
        SELECT e, a, tx, 'stated'::fs.claim_kind AS kind, v, home, place FROM span WHERE tx > since
        UNION ALL SELECT e, a, ended, 'cleared', v, NULL, NULL FROM span WHERE ended <= horizon
    ) s
    WHERE NOT EXISTS (SELECT FROM entry c WHERE c.e = s.e AND c.a = s.a AND c.tx = s.tx)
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
        ORDER BY ended LIMIT CASE WHEN NOT c.many THEN 1 END
    ) s WHERE s.tx <= c.tx
    UNION ALL
    SELECT e, a, tx, kind, false, NULL, NULL, NULL, NULL, NULL, NULL FROM entry WHERE kind IN ('blank', 'parts')
    UNION ALL
    SELECT c.e, c.a, c.tx, c.kind, c.is_direct, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref),
           c.valid_from, c.withdraws, c.tableoid, c.ctid, NULL
    FROM pair p, LATERAL (SELECT *, tableoid, ctid FROM fs.claim WHERE e = p.e AND a = p.a OFFSET 0) c
    WHERE (c.tx > since OR c.valid_from IS NOT NULL) AND coalesce(c.moved_in, c.tx) <= horizon;
END $$;

-- The pairs in which some entities have, or had, a value or a claim of one.
CREATE OR REPLACE FUNCTION fs.pairs_on(entities bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT fs.pair(given, used.a) FROM unnest(entities) given, LATERAL (
        SELECT a FROM fs.span WHERE e = given UNION ALL SELECT a FROM fs.claim WHERE e = given OFFSET 0) used);
END $$;

-- The same for every entity, and one attribute.
CREATE OR REPLACE FUNCTION fs.pairs_of(attribute integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan SET enable_seqscan = on SET enable_bitmapscan = on SET jit = off AS $$
BEGIN
    RETURN ARRAY(SELECT fs.pair(e, attribute) FROM (
        SELECT e FROM fs.span WHERE a = attribute AND fs.is_indexed(a, v_string)
        UNION SELECT e FROM fs.claim WHERE a = attribute AND fs.is_indexed(a, v_string)) used ORDER BY e);
END $$;

-- The pairs about which some transactions logged or claimed anything, apart from their own provenance.
CREATE OR REPLACE FUNCTION fs.pairs_in(transactions bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET work_mem = '256MB' AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT fs.pair(used.e, used.a) FROM unnest(transactions) given, LATERAL (
        SELECT e, a FROM fs.log_entry WHERE tx = given AND e <> given
        UNION ALL SELECT e, a FROM fs.confirmed_entry WHERE tx = given
        UNION ALL SELECT e, a FROM fs.claim WHERE tx = given OFFSET 0) used);
END $$;

-- The transactions that have one of these entities as their source, or cite it.
CREATE OR REPLACE FUNCTION fs.resting_on(sources bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    evidence integer := fs.with_role('evidence');
BEGIN
    RETURN ARRAY(SELECT DISTINCT found.tx FROM unnest(sources) given, LATERAL (
        SELECT tx FROM fs.reading WHERE source = given
        UNION ALL SELECT e FROM fs.span WHERE a = evidence AND v_ref = given AND a >= 6000000 OFFSET 0) found ORDER BY 1);
END $$;

-- The entities that have had this identity value or a claim of it, but have no key of any kind now. The newest comes first.
CREATE OR REPLACE FUNCTION fs.former_holders(attribute integer, type fs.value_type, key text) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
    SELECT e FROM (
        SELECT e FROM fs.ended WHERE type = 'string'
            AND a = attribute AND v_string = fs.identity_string(key) AND a < 2000000 AND fs.is_short(v_string)
        UNION SELECT e FROM fs.claim WHERE type = 'string'
            AND a = attribute AND v_string = fs.identity_string(key) AND a < 2000000 AND fs.is_short(v_string)
        UNION SELECT fs.rare_former_holders(attribute, type, key) WHERE type <> 'string'
    ) former
    WHERE (SELECT true FROM fs.live l WHERE l.e = former.e AND (SELECT is_identity FROM fs.attribute WHERE id = l.a) LIMIT 1) IS NULL
    ORDER BY e DESC
$$;

CREATE OR REPLACE FUNCTION fs.rare_former_holders(attribute integer, type fs.value_type, key text) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    v record := (SELECT t FROM fs.from_text(attribute, key) t);
BEGIN
    RETURN QUERY SELECT e FROM (
        SELECT e, a, v_decimal, v_boolean, v_date, v_instant, v_ref FROM fs.ended
        UNION ALL SELECT e, a, v_decimal, v_boolean, v_date, v_instant, v_ref FROM fs.claim
    ) held
    WHERE a = attribute AND CASE type
        WHEN 'decimal' THEN v_decimal = v.v_decimal WHEN 'boolean' THEN v_boolean = v.v_boolean
        WHEN 'date' THEN v_instant IS NULL AND v_date = v.v_date WHEN 'instant' THEN v_instant = v.v_instant ELSE v_ref = v.v_ref END;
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
