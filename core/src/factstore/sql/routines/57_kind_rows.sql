-- The rows of a kind. Its relation reads a stored table, which is right as of some transaction. It leaves out the
-- entities that differ between then and the time asked about, and works those out from their values.
--
-- A relation passes its fs.kind_spec as a constant, because a reader's snapshot may be older than the relation.

-- Each merged entity, the survivor at the end of its chain, and the chain's length. A cycle has no survivor.
-- It is not inlined, because the planner would expect millions of rows and size its callers' hash tables for them.
CREATE OR REPLACE FUNCTION fs.duplicates_at(same_as integer, horizon bigint)
RETURNS TABLE (e bigint, survivor bigint, distance integer) LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 200 AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY WITH RECURSIVE link AS MATERIALIZED (
        SELECT e, min(v_ref) AS target FROM fs.span
        WHERE a = same_as AND fs.is_ref(a) AND (ended IS NULL OR ended > horizon)
          AND (tx <= horizon)::integer = 1  -- the planner takes = to be rare, and so makes its hash tables small
        GROUP BY e
    ), merged (e, survivor, distance) AS (
        SELECT e, target, 1 FROM link WHERE target NOT IN (SELECT e FROM link)
        UNION ALL SELECT link.e, survivor, distance + 1 FROM merged JOIN link ON link.target = merged.e
    )
    TABLE merged;
END $$;

-- These entities' values, with refs to survivors. A duplicate has none. Its survivor gets them where it takes many,
-- or where no entity nearer to it has a value, as in `entity`.
CREATE OR REPLACE FUNCTION fs.merged_values(entities bigint[], horizon bigint, same_as integer)
RETURNS TABLE (e bigint, a integer, v_string text, v_decimal numeric, v_boolean boolean, v_date date,
               v_instant timestamptz, v_ref bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE
-- Row estimates mean nothing here: probe tables by index, and join the results by hash.
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_nestloop = off SET enable_mergejoin = off SET jit = off SET work_mem = '64MB'
SET max_parallel_workers_per_gather = 0 AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH merged AS MATERIALIZED (
        SELECT * FROM fs.duplicates_at(same_as, horizon)
    ), family AS MATERIALIZED (
        TABLE merged UNION ALL SELECT DISTINCT survivor, survivor, 0 FROM merged
    ), held AS (
        SELECT e, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref FROM fs.span
        WHERE e = ANY (entities) AND tx <= horizon AND (ended IS NULL OR ended > horizon)
          AND e NOT IN (SELECT e FROM family)
        UNION ALL
        SELECT survivor, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref FROM (
            SELECT f.survivor, s.*, rank() OVER (PARTITION BY f.survivor, s.a ORDER BY f.distance, f.e DESC) AS place
            FROM (SELECT * FROM family WHERE survivor IN (SELECT unnest(entities)) OFFSET 0) f, LATERAL (
                SELECT * FROM fs.span WHERE e = f.e AND tx <= horizon AND (ended IS NULL OR ended > horizon) OFFSET 0
            ) s
        ) ranked WHERE place = 1 OR (SELECT many FROM fs.attribute WHERE id = ranked.a)
    )
    SELECT h.e, h.a, h.v_string, h.v_decimal, h.v_boolean, h.v_date, h.v_instant, coalesce(m.survivor, h.v_ref)
    FROM held h LEFT JOIN merged m ON m.e = h.v_ref;
END $$;

-- The entities whose rows can depend on the `changed` ones: those that they were merged into at any time after `since`.
-- For the `relinked`, whose own merge has changed, also their duplicates and what refers to any of those.
CREATE OR REPLACE FUNCTION fs.affected_entities(changed bigint[], relinked bigint[], since bigint, same_as integer)
RETURNS bigint[] LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_nestloop = off SET enable_mergejoin = off SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    refs integer[];
BEGIN
    IF relinked <> '{}' THEN
        refs := ARRAY(SELECT id FROM fs.attribute WHERE fs.is_ref(id));
        relinked := ARRAY(
            WITH RECURSIVE below (e) AS (
                SELECT unnest(relinked)
                UNION SELECT link.e FROM below, LATERAL (
                    SELECT e FROM fs.span
                    WHERE a = same_as AND v_ref = below.e AND fs.is_ref(a) AND (ended IS NULL OR ended > since) OFFSET 0) link
            ) TABLE below);
        changed := changed || relinked || ARRAY(
            SELECT e FROM fs.span
            WHERE a = ANY (refs) AND v_ref = ANY (relinked) AND fs.is_ref(a) AND (ended IS NULL OR ended > since));
    END IF;
    RETURN ARRAY(
        WITH RECURSIVE link AS MATERIALIZED (
            SELECT e, v_ref FROM fs.span
            WHERE a = same_as AND fs.is_ref(a) AND (ended IS NULL OR ended > since)::integer = 1  -- as in fs.duplicates_at
        ), above (e) AS (
            SELECT unnest(changed) UNION SELECT link.v_ref FROM above JOIN link USING (e)
        ) TABLE above);
END $$;

-- The entities whose rows can differ between two transactions, leaving out most of those made after `horizon`.
-- `attributes` are those that count, or NULL for all.
CREATE OR REPLACE FUNCTION fs.changed_entities(one bigint, horizon bigint, attributes integer[], same_as integer)
RETURNS bigint[] LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    changed  bigint[];
    relinked bigint[];
BEGIN
    SELECT array_agg(e), array_agg(e) FILTER (WHERE is_relinked) INTO changed, relinked FROM (
        SELECT e, bool_or(a = same_as) AS is_relinked FROM (
            SELECT unnest(e) AS e, unnest(a) AS a FROM fs.log_block
            WHERE tx > least(one, horizon) AND tx <= greatest(one, horizon) AND (horizon >= ANY (e) OR same_as = ANY (a))
        ) logged
        WHERE a = same_as OR (e <= horizon AND (attributes IS NULL OR a = ANY (attributes))) GROUP BY e
    ) entities;
    RETURN CASE WHEN changed IS NULL THEN '{}' ELSE fs.affected_entities(changed, relinked, least(one, horizon), same_as) END;
END $$;

-- The entities for which a kind's stored rows will not do, at the time that is asked about.
CREATE OR REPLACE FUNCTION fs.stale_entities(spec fs.kind_spec) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    horizon bigint := factstore.as_of();
    reached bigint;
    head    bigint;
    blocked fs.kind_view;
BEGIN
    SELECT coalesce((SELECT tx FROM fs.kind_progress WHERE number = spec.number), 0), max(id) INTO reached, head FROM fs.tx;
    IF reached = least(horizon, head) THEN
        RETURN;
    END IF;
    SELECT * INTO blocked FROM fs.kind_view v
    WHERE (v.spec).number = stale_entities.spec.number AND (v.is_wrong OR EXISTS (
        SELECT FROM fs.attribute WHERE many AND id = ANY ((v.spec).attributes) AND id <> ALL ((v.spec).arrays)));
    IF FOUND AND EXISTS (SELECT FROM fs.attribute WHERE many AND id = ANY (spec.attributes) AND id <> ALL (spec.arrays)) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('A column of kinds.%I must become an array, and could not be changed', blocked.name)
                      || coalesce(', because ' || blocked.obstacle, ''),
            HINT = 'Once nothing holds it, run `factstore kinds`, or with autocommit: CALL factstore.refresh_kinds()';
    ELSIF FOUND THEN  -- it has other members now, so every row is worked out
        RETURN QUERY SELECT unnest(fs.changed_entities(
            0, horizon, spec.keys || spec.needs || (blocked.wanted).keys || (blocked.wanted).needs, (blocked.wanted).same_as));
        RETURN;
    END IF;
    RETURN QUERY SELECT unnest(fs.changed_entities(reached, horizon, spec.keys || spec.needs || spec.attributes, spec.same_as));
END $$;

CREATE OR REPLACE FUNCTION fs.type_of(a integer) RETURNS fs.value_type
LANGUAGE sql STABLE PARALLEL SAFE AS $$ SELECT (enum_range(NULL::fs.value_type))[a / 1000000] $$;

CREATE OR REPLACE FUNCTION fs.is_member(keys integer[], needs integer[], attributes integer[]) RETURNS boolean
    IMMUTABLE PARALLEL SAFE RETURN CASE WHEN needs = '{}' THEN attributes && keys ELSE attributes @> needs END;

-- A query for some of a kind's columns, given the entities as $1 and the horizon as $2.
CREATE OR REPLACE FUNCTION fs.rows_query(spec fs.kind_spec, attributes integer[]) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN (
        SELECT format(
            'SELECT e, %s FROM (SELECT e, %s FROM fs.merged_values($1, $2, %L) GROUP BY e
                                HAVING fs.is_member(%L, %L, array_agg(a))) pivoted',
            string_agg(format(CASE WHEN a = ANY (spec.arrays)
                THEN 'CASE WHEN cardinality(a%1$s) > 1 THEN ARRAY(SELECT DISTINCT unnest(a%1$s) ORDER BY 1) ELSE a%1$s END'
                ELSE 'a%1$s' END || ' AS a%1$s', a), ', ' ORDER BY place),
            string_agg(format('%s(v_%s) FILTER (WHERE a = %3$s) AS a%3$s',
                              CASE WHEN a = ANY (spec.arrays) THEN 'array_agg' ELSE 'any_value' END, fs.type_of(a), a), ', '),
            spec.same_as, spec.keys, spec.needs)
        FROM unnest(attributes) WITH ORDINALITY u (a, place));
END $$;

-- The rows of the stale entities.
CREATE OR REPLACE FUNCTION fs.live_rows(spec fs.kind_spec) RETURNS SETOF record
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET work_mem = '64MB' AS $$
DECLARE
    stale   bigint[] := ARRAY(SELECT fs.stale_entities(spec));
    blocked fs.kind_view;
BEGIN
    IF stale <> '{}' THEN
        SELECT * INTO blocked FROM fs.kind_view v WHERE (v.spec).number = live_rows.spec.number AND v.is_wrong;
        IF FOUND THEN
            spec := ROW(spec.number, (blocked.wanted).keys, (blocked.wanted).needs, (blocked.wanted).same_as, spec.attributes, spec.arrays);
        END IF;
        RETURN QUERY EXECUTE fs.rows_query(spec, spec.attributes) USING stale, factstore.horizon();
    END IF;
END $$;
