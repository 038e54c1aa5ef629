-- The second step of fs.transact: comparing a call's facts with the current values, to find what it changes.

-- Most facts are the call's only one about their entity and attribute, so they meet at most one current value. The
-- pairs that have several facts are `repeated`, and take a slower way.
CREATE OR REPLACE FUNCTION fs.compare_with_store(
    head bigint, fact_count integer, numbers integer[], types fs.value_type[], is_many boolean[], is_identity boolean[],
    ids bigint[], fact_entities integer[], fact_attributes integer[], fact_values text[], fact_asserts boolean[],
    new_tx bigint, is_all_new boolean, OUT diff fs.diff
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    repeated_pairs bigint[] := ARRAY(
        SELECT fs.pair(ids[e_pos], numbers[a_pos])
        FROM (SELECT unnest(fact_entities) AS e_pos, unnest(fact_attributes) AS a_pos) u GROUP BY 1 HAVING count(*) > 1);
BEGIN
    -- Before Postgres 17, the one pass would search the index afresh for every combination of entity and attribute.
    IF fact_count >= 200 AND new_tx - head < cardinality(ids) / 2 AND current_setting('server_version_num')::integer >= 170000 THEN
        diff := fs.compare_in_one_pass(head, fact_count, numbers, types, is_many, is_identity, ids,
                                       fact_entities, fact_attributes, fact_values, fact_asserts, repeated_pairs);
    ELSIF is_all_new THEN
        -- There is nothing to compare with. In this order, new entities fill the index on (e, a) densely.
        SELECT array_agg(ROW(n, e, a, NULL, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)::fs.change), array_agg(n), false, false
        INTO diff FROM (
            SELECT * FROM fs.typed_facts(head, fact_count, numbers, types, is_many, is_identity, ids,
                                         fact_entities, fact_attributes, fact_values, fact_asserts, repeated_pairs, false)
            WHERE asserts AND v_ref IS DISTINCT FROM 0 ORDER BY e
        ) stated;
    ELSE
        -- One index probe for each fact. `live` is the current value as a retraction, with `n` if it equals the fact's.
        SELECT array_agg(ROW(n, e, a, NULL, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)::fs.change)
                   FILTER (WHERE asserts)
               || array_agg(live) FILTER (WHERE (live).e IS NOT NULL),
               array_agg(n), array_agg(live) FILTER (WHERE (live).e IS NOT NULL) IS NOT NULL, coalesce(bool_or(e <= head), false)
        INTO diff
        FROM (
            SELECT f.*, CASE WHEN f.e <= head THEN (
                SELECT ROW(CASE WHEN same.yes THEN f.n END, l.e, l.a, l.ctid,
                           l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant, l.v_ref)::fs.change
                FROM fs.live l, LATERAL (SELECT coalesce(
                    l.v_string = f.v_string, l.v_ref = f.v_ref, l.v_decimal = f.v_decimal, l.v_instant = f.v_instant,
                    l.v_date = f.v_date, l.v_boolean = f.v_boolean)) same (yes)
                WHERE l.e = f.e AND l.a = f.a AND (NOT f.many OR same.yes)
            ) END AS live
            FROM fs.typed_facts(head, fact_count, numbers, types, is_many, is_identity, ids,
                                fact_entities, fact_attributes, fact_values, fact_asserts, repeated_pairs, false) f
            ORDER BY f.e OFFSET 0
        ) compared
        WHERE asserts = ((live).n IS NULL) AND v_ref IS DISTINCT FROM 0;
    END IF;
    IF repeated_pairs <> '{}' THEN
        diff := fs.compare_repeated(head, fact_count, numbers, types, is_many, is_identity, ids,
                                    fact_entities, fact_attributes, fact_values, fact_asserts, repeated_pairs, diff);
    END IF;
END $$;

-- Compares a large call about mostly existing entities, apart from its repeated pairs. One pass over the index and
-- a hash join replace a probe for each fact. At worst it reads every value of the call's entities, once.
CREATE OR REPLACE FUNCTION fs.compare_in_one_pass(
    head bigint, fact_count integer, numbers integer[], types fs.value_type[], is_many boolean[], is_identity boolean[],
    ids bigint[], fact_entities integer[], fact_attributes integer[], fact_values text[], fact_asserts boolean[],
    repeated_pairs bigint[], OUT diff fs.diff
) LANGUAGE plpgsql STABLE SET enable_nestloop = off SET enable_mergejoin = off AS $$
DECLARE
    stated integer[] := fact_attributes[:fact_count];
    wanted integer[] := ARRAY(SELECT numbers[a_pos] FROM generate_subscripts(numbers, 1) a_pos WHERE a_pos = ANY (stated));
BEGIN
    SELECT array_agg(ROW(f.n, f.e, f.a, NULL, f.v_string, f.v_decimal, f.v_boolean, f.v_date, f.v_instant, f.v_ref)::fs.change)
               FILTER (WHERE f.asserts)
           || array_agg(ROW(CASE WHEN NOT f.asserts THEN f.n END, l.e, l.a, l.ctid,
                            l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant, l.v_ref)::fs.change)
               FILTER (WHERE l.e IS NOT NULL),
           array_agg(f.n), count(l.e) > 0, coalesce(bool_or(f.e <= head), false)
    INTO diff
    FROM fs.typed_facts(head, fact_count, numbers, types, is_many, is_identity, ids,
                        fact_entities, fact_attributes, fact_values, fact_asserts, repeated_pairs, false) f
    LEFT JOIN fs.live l ON l.e = ANY (ids) AND l.a = ANY (wanted) AND l.e = f.e AND l.a = f.a
        AND (NOT f.many OR coalesce(l.v_string = f.v_string, l.v_ref = f.v_ref, l.v_decimal = f.v_decimal,
                                    l.v_instant = f.v_instant, l.v_date = f.v_date, l.v_boolean = f.v_boolean))
    WHERE f.v_ref IS DISTINCT FROM 0
        AND f.asserts <> coalesce(l.v_string = f.v_string, l.v_ref = f.v_ref, l.v_decimal = f.v_decimal,
                                  l.v_instant = f.v_instant, l.v_date = f.v_date, l.v_boolean = f.v_boolean, false);
END $$;

-- Adds the changes in the repeated pairs to `diff`, by grouping their facts with all their current values. It also
-- finds facts that contradict each other: two values where one is allowed, or one both asserted and retracted.
CREATE OR REPLACE FUNCTION fs.compare_repeated(
    head bigint, fact_count integer, numbers integer[], types fs.value_type[], is_many boolean[], is_identity boolean[],
    ids bigint[], fact_entities integer[], fact_attributes integer[], fact_values text[], fact_asserts boolean[],
    repeated_pairs bigint[], INOUT diff fs.diff
) LANGUAGE plpgsql STABLE AS $$
BEGIN
    WITH input AS MATERIALIZED (
        SELECT * FROM fs.typed_facts(head, fact_count, numbers, types, is_many, is_identity, ids,
                                     fact_entities, fact_attributes, fact_values, fact_asserts, repeated_pairs, true)
    ), by_value AS (
        SELECT e, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref, bool_or(many) AS many,
               min(n) FILTER (WHERE asserts) AS assertion, min(n) FILTER (WHERE NOT asserts) AS retraction,
               min(live_row) AS live_row
        FROM (
            SELECT e, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref, many, n, asserts, NULL::tid AS live_row
            FROM input WHERE v_ref IS DISTINCT FROM 0
            UNION ALL
            SELECT t.e, t.a, l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant, l.v_ref, t.many, NULL, NULL, l.live_row
            FROM (SELECT DISTINCT e, a, many FROM input WHERE e <= head) t,
                 LATERAL (SELECT *, ctid AS live_row FROM fs.live WHERE e = t.e AND a = t.a OFFSET 0) l
        ) both_sides
        GROUP BY e, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref
    ), compared AS (
        SELECT *, CASE WHEN live_row IS NULL THEN assertion IS NOT NULL
                       ELSE assertion IS NULL AND (retraction IS NOT NULL OR (NOT many AND assertions > 0)) END AS is_change
        FROM (SELECT *, count(assertion) OVER (PARTITION BY e, a) AS assertions FROM by_value) counted
    )
    SELECT diff.changes || array_agg(ROW(coalesce(assertion, retraction), e, a, live_row, v_string, v_decimal, v_boolean,
                                         v_date, v_instant, v_ref)::fs.change) FILTER (WHERE is_change),
           diff.logged || array_agg(coalesce(assertion, retraction))
               FILTER (WHERE is_change AND coalesce(assertion, retraction) IS NOT NULL),
           diff.retracts OR coalesce(bool_or(is_change AND live_row IS NOT NULL), false),
           diff.touches_old OR coalesce(bool_or(is_change AND e <= head), false),
           jsonb_agg(jsonb_build_object(
               'n', assertion, 'retraction', retraction, 'e', e, 'a', a,
               'code', CASE WHEN retraction IS NULL THEN 'two_values' ELSE 'both_ways' END)
           ) FILTER (WHERE assertion IS NOT NULL AND (retraction IS NOT NULL OR (NOT many AND assertions > 1)))
    INTO diff
    FROM compared;
END $$;

-- A call's facts as rows with typed values: those in the repeated pairs, or else the rest. Facts whose entity was
-- not found are left out, and a ref to such an entity is 0.
CREATE OR REPLACE FUNCTION fs.typed_facts(
    head bigint, fact_count integer, numbers integer[], types fs.value_type[], is_many boolean[], is_identity boolean[],
    ids bigint[], fact_entities integer[], fact_attributes integer[], fact_values text[], fact_asserts boolean[],
    repeated_pairs bigint[], is_repeated boolean
) RETURNS TABLE (
    n integer, e bigint, a integer, many boolean, asserts boolean,
    v_string text, v_decimal numeric, v_boolean boolean, v_date date, v_instant timestamptz, v_ref bigint
) LANGUAGE sql STABLE AS $$
    SELECT f.n, f.e, numbers[f.a_pos], is_many[f.a_pos], f.asserts, v.*,
           CASE WHEN f.type IS DISTINCT FROM 'ref' THEN NULL
                WHEN f.n <= fact_count THEN coalesce(ids[f.v::integer], fs.refuse_value('ref')::bigint)
                WHEN f.v::bigint BETWEEN 1 AND head THEN f.v::bigint
                ELSE fs.refuse_value('ref')::bigint END
    FROM (
        SELECT CASE WHEN n <= fact_count THEN n ELSE fact_count + e_pos END AS n, ids[e_pos] AS e, a_pos, v, asserts,
               types[a_pos] AS type
        FROM (SELECT generate_series(1, cardinality(fact_entities)) AS n, unnest(fact_entities) AS e_pos,
                     unnest(fact_attributes) AS a_pos, unnest(fact_values) AS v, unnest(fact_asserts) AS asserts) u
        WHERE ids[e_pos] IS DISTINCT FROM 0 AND asserts IS NOT NULL
          AND is_repeated = (cardinality(repeated_pairs) > 0 AND fs.pair(ids[e_pos], numbers[a_pos]) IN (SELECT unnest(repeated_pairs)))
        OFFSET 0
    ) f, fs.typed(f.type, is_identity[f.a_pos], f.v) v
    OFFSET 0
$$;
