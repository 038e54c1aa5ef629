-- Derived state worked out afresh from the log, by other means than those that keep it up to date.
-- For `verify`, its repair, and `restore`. Only the admin can call these.

CREATE OR REPLACE FUNCTION fs.logged_events() RETURNS TABLE (entry fs.log_entry, next_tx bigint, was_asserted boolean)
LANGUAGE sql STABLE AS $$
    SELECT l, lead(tx) OVER value, lag(asserted, 1, false) OVER value
    FROM fs.log_entry l WINDOW value AS (PARTITION BY e, a, v_integer, v_time, v_decimal, v_string ORDER BY tx, asserted)
$$;

CREATE OR REPLACE FUNCTION fs.folded_spans() RETURNS SETOF fs.span
LANGUAGE sql STABLE AS $$
    SELECT l.e, l.tx, next_tx, CASE WHEN fs.is_ref(l.a) THEN l.v_integer END,
           CASE WHEN fs.is_instant(l.a) THEN l.v_time END, l.a,
           CASE WHEN fs.is_date(l.a) THEN (l.v_time AT TIME ZONE 'UTC')::date END,
           CASE WHEN fs.is_boolean(l.a) THEN l.v_integer = 1 END, l.v_decimal, l.v_string
    FROM fs.logged_events(), LATERAL (SELECT (entry).*) l WHERE l.asserted
$$;

-- The entities whose values or history differ from the log's. As text, because 1.0 is not 1.00.
CREATE OR REPLACE FUNCTION fs.misfolded_entities() RETURNS SETOF bigint
LANGUAGE sql STABLE SET work_mem = '256MB' AS $$
    SELECT DISTINCT e FROM (
        SELECT e, s::text AS span, 1 AS sign FROM fs.span s UNION ALL SELECT e, f::text, -1 FROM fs.folded_spans() f
    ) both_sides GROUP BY e, span HAVING sum(sign) <> 0
$$;

CREATE OR REPLACE FUNCTION fs.refold(entities bigint[]) RETURNS void
LANGUAGE sql SET work_mem = '256MB' AS $$
    DELETE FROM fs.span WHERE entities IS NULL OR e IN (SELECT unnest(entities));
    INSERT INTO fs.span SELECT * FROM fs.folded_spans() WHERE entities IS NULL OR e IN (SELECT unnest(entities));
$$;

-- The rows of fs.attribute, with the columns that repeat facts taken from those.
CREATE OR REPLACE FUNCTION fs.folded_attributes() RETURNS SETOF fs.attribute
LANGUAGE sql STABLE AS $$
    SELECT t.id, t.e, t.ident, t.registrant, t.never_long, (said->>'fs/type')::fs.value_type,
           said->>'fs/cardinality' = 'many', said->>'fs/unique' = 'identity',
           said->>'fs/writable_by' IS NOT DISTINCT FROM 'owner', (said->>'fs/replaced_by')::bigint,
           t.role, t.moved_to, t.moved_in
    FROM fs.attribute t, LATERAL (
        SELECT jsonb_object_agg(k.ident, coalesce(l.v_string, l.v_ref::text))
        FROM fs.live l JOIN fs.attribute k ON k.id = l.a WHERE l.e = t.e
    ) facts (said)
$$;

-- The rows of fs.signature_count, fs.ref_count and fs.value_count as of a transaction, in one shape.
CREATE OR REPLACE FUNCTION fs.folded_counts(as_of bigint)
RETURNS TABLE (kind text, source bigint, attributes integer[], a integer, target bigint, total bigint)
LANGUAGE sql STABLE SET work_mem = '256MB' SET enable_nestloop = off AS $$
    WITH held AS MATERIALIZED (
        SELECT e, a, v_ref FROM fs.span WHERE tx <= as_of AND (ended IS NULL OR ended > as_of)
        UNION ALL SELECT id, (SELECT fs.number_of('fs/actor')), actor FROM fs.tx WHERE id <= as_of
        UNION ALL SELECT id, (SELECT fs.number_of('fs/at')), NULL FROM fs.tx WHERE id <= as_of
    ), shape AS MATERIALIZED (
        SELECT e, attributes, fs.signature_of(attributes) AS signature
        FROM (SELECT e, array_agg(DISTINCT a) AS attributes FROM held GROUP BY e) sets
    )
    SELECT 'signature', signature, attributes, NULL::integer, NULL::bigint, count(*) FROM shape GROUP BY 2, 3
    UNION ALL
    SELECT 'ref', s.signature, NULL, held.a, coalesce(t.signature, 0), count(*)
    FROM held JOIN shape s USING (e) LEFT JOIN shape t ON t.e = held.v_ref WHERE held.v_ref IS NOT NULL GROUP BY 2, 4, 5
    UNION ALL
    SELECT 'value', NULL, NULL, a, NULL, count(*) FROM held GROUP BY a
$$;

CREATE OR REPLACE FUNCTION fs.wrong_counts() RETURNS bigint
LANGUAGE sql STABLE AS $$
    WITH folded AS MATERIALIZED (SELECT * FROM fs.folded_counts((SELECT tx FROM fs.counted))),
    kept AS (
        SELECT 'signature', signature, attributes, NULL::integer, NULL::bigint, entities FROM fs.signature_count
        UNION ALL SELECT 'ref', source, NULL, a, target, refs FROM fs.ref_count
        UNION ALL SELECT 'value', NULL, NULL, a, NULL, held FROM fs.value_count WHERE held <> 0
    )
    SELECT count(*) FROM ((TABLE folded EXCEPT TABLE kept) UNION ALL (TABLE kept EXCEPT TABLE folded)) differing
$$;

CREATE OR REPLACE FUNCTION fs.count_afresh() RETURNS void
LANGUAGE sql AS $$
    DELETE FROM fs.signature_count;
    DELETE FROM fs.ref_count;
    DELETE FROM fs.value_count;
    UPDATE fs.counted SET tx = (SELECT max(id) FROM fs.tx);
    WITH folded AS MATERIALIZED (SELECT * FROM fs.folded_counts((SELECT tx FROM fs.counted))),
    signatures AS (INSERT INTO fs.signature_count SELECT source, attributes, total FROM folded WHERE kind = 'signature'),
    refs AS (INSERT INTO fs.ref_count SELECT target, a, source, total FROM folded WHERE kind = 'ref')
    INSERT INTO fs.value_count SELECT a, total, total FROM folded WHERE kind = 'value';
$$;

-- The pairs that sources have claimed, and whose values are not those that their claims give.
CREATE OR REPLACE FUNCTION fs.unsettled_pairs() RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    context fs.context := fs.context_at();
    first   bigint;
BEGIN
    -- A range of entities at a time, to bound the memory.
    FOR first IN SELECT DISTINCT bucket / 256 * 256 FROM fs.confirmed
                 UNION SELECT fs.bucket_of(e) / 256 * 256 FROM fs.claim LOOP
        RETURN QUERY SELECT DISTINCT fs.pair(s.e, s.a) FROM fs.settlement(ARRAY(
            SELECT fs.pair(m.e, number) FROM (
                SELECT bucket, number, bit_or(members) AS members FROM fs.confirmed, unnest(a) number
                WHERE bucket BETWEEN first AND first + 255 GROUP BY bucket, number
            ) c, fs.members_of(c.bucket, c.members) m
            UNION SELECT fs.pair(e, a) FROM fs.claim WHERE e BETWEEN 64 * first AND 64 * (first + 256) - 1
        ), context) s
        -- A key may have outlived the values that it was left for.
        WHERE s.step = 'assert'
           OR (s.step = 'retract'
               AND (s.by_tx IS NOT NULL OR NOT (SELECT is_identity FROM fs.attribute WHERE id = s.a)));
    END LOOP;
END $$;

-- What is wrong with the log itself, which nothing can rebuild. The last two rest on fs.live being right.
CREATE OR REPLACE FUNCTION fs.log_faults() RETURNS TABLE (fault text, total bigint)
LANGUAGE sql STABLE SET work_mem = '256MB' AS $$
    SELECT 'facts that assert what held already, or retract what did not', count(*)
    FROM fs.logged_events() WHERE (entry).asserted = was_asserted
    UNION ALL
    SELECT 'transactions or attributes that facts name, and that are missing', count(*) FROM (SELECT DISTINCT tx, unnest(a) AS a FROM fs.log_block) l
    WHERE NOT EXISTS (SELECT FROM fs.tx WHERE id = l.tx) OR l.a NOT IN (SELECT id FROM fs.attribute)
    UNION ALL
    SELECT 'transactions or attributes that claims name, and that are missing', count(*) FROM (
        SELECT tx, unnest(a) AS a FROM fs.confirmed
        UNION SELECT tx, a FROM fs.claim
        UNION SELECT tx, NULL FROM fs.reading) c
    WHERE NOT EXISTS (SELECT FROM fs.tx WHERE id = c.tx) OR c.a NOT IN (SELECT id FROM fs.attribute)
    UNION ALL
    SELECT 'transactions out of order in time', count(*)
    FROM (SELECT at <= lag(at) OVER (ORDER BY id) AS is_early FROM fs.tx) t WHERE is_early
    UNION ALL
    SELECT 'entities with two values of a one-valued attribute', count(*) FROM (
        SELECT FROM fs.live WHERE a IN (SELECT id FROM fs.attribute WHERE NOT many) GROUP BY e, a HAVING count(*) > 1) doubled
    UNION ALL
    SELECT 'identities that two entities hold', count(*) FROM (
        SELECT FROM fs.live WHERE a IN (SELECT id FROM fs.attribute WHERE is_identity)
        GROUP BY a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref HAVING count(*) > 1) doubled
$$;
