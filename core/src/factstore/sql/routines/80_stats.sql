-- Counts for `stats`, caught up from the log's tail. An entity's earlier signature is read from
-- its history, so nothing is stored per entity, and counting never holds up writers.

CREATE OR REPLACE FUNCTION fs.signature_of(attributes integer[]) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT coalesce(hash_array_extended(attributes, 0), 0) $$;

-- An entity's values that had not ended by `since`. A transaction's stamp counts as two values.
CREATE OR REPLACE FUNCTION fs.spans_of(entity bigint, since bigint, actor_attribute integer, at_attribute integer)
RETURNS TABLE (a integer, v_ref bigint, tx bigint, ended bigint) LANGUAGE sql STABLE AS $$
    SELECT a, v_ref, tx, fs.infinite_tx() FROM fs.live WHERE e = entity
    UNION ALL SELECT a, v_ref, tx, ended FROM fs.ended WHERE e = entity AND ended > since
    UNION ALL SELECT unnest(ARRAY[actor_attribute, at_attribute]), unnest(ARRAY[actor, NULL]), id, fs.infinite_tx()
              FROM fs.tx WHERE id = entity
    OFFSET 0
$$;

-- Moves the counts from `earlier` to `later`, given every entity that there was at `earlier` and that changed.
-- Values of the attributes in `erased` count as gone.
CREATE OR REPLACE FUNCTION fs.recount(entities bigint[], earlier bigint, later bigint, erased integer[]) RETURNS void
LANGUAGE plpgsql
-- Row estimates mean nothing here: probe tables by index, and join the results by hash.
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_nestloop = off SET enable_mergejoin = off SET enable_memoize = off SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    actor_attribute integer := fs.number_of('fs/actor');
    at_attribute    integer := fs.number_of('fs/at');
BEGIN
    WITH held AS MATERIALIZED (
        SELECT x.e, s.a, s.v_ref, s.tx <= earlier AS was, s.tx <= later AND s.ended > later AND s.a <> ALL (erased) AS is_now
        FROM unnest(entities) x (e) LEFT JOIN fs.spans_of(x.e, earlier, actor_attribute, at_attribute) s ON true
        UNION ALL  -- the entities made since have the IDs in between
        SELECT e, a, v_ref, false, true FROM fs.span
        WHERE e > earlier AND e <= later AND (ended IS NULL OR ended > later)
          AND (tx <= later)::integer = 1  -- the planner takes = to be rare, or it would size its hash tables by the store
        UNION ALL
        SELECT id, unnest(ARRAY[actor_attribute, at_attribute]), unnest(ARRAY[actor, NULL]), false, true
        FROM fs.tx WHERE id > earlier AND id <= later
    ), touched AS MATERIALIZED (
        SELECT *, fs.signature_of(had) AS old, fs.signature_of(has) AS new FROM (
            SELECT e, array_agg(DISTINCT a) FILTER (WHERE was) AS had, array_agg(DISTINCT a) FILTER (WHERE is_now) AS has
            FROM held GROUP BY e
        ) sets
    ), edge AS MATERIALIZED (
        SELECT e, a, v_ref, was, is_now FROM held WHERE v_ref IS NOT NULL AND (was OR is_now)
        UNION ALL  -- refs from elsewhere to an entity whose signature changed
        SELECT r.e, moved.a, moved.e, true, true
        FROM (
            SELECT t.e, c.a FROM touched t JOIN (SELECT DISTINCT target, a FROM fs.ref_count) c ON c.target = t.old
            WHERE t.old <> t.new AND t.e <= earlier OFFSET 0
        ) moved, LATERAL (
            SELECT e FROM fs.span WHERE a = moved.a AND v_ref = moved.e AND fs.is_ref(a)
                AND tx <= earlier AND (ended IS NULL OR ended > earlier)
            UNION ALL SELECT id FROM fs.tx WHERE moved.a = actor_attribute AND actor = moved.e AND id <= earlier
            OFFSET 0
        ) r
        WHERE r.e NOT IN (SELECT e FROM touched)
    ), known AS MATERIALIZED (
        SELECT e, old, new FROM touched
        UNION ALL
        SELECT other.e, same.signature, same.signature
        FROM (SELECT unnest(ARRAY[e, v_ref]) FROM edge EXCEPT SELECT e FROM touched) other (e), LATERAL (
            SELECT fs.signature_of(array_agg(DISTINCT s.a)) AS signature
            FROM fs.spans_of(other.e, earlier, actor_attribute, at_attribute) s WHERE s.tx <= earlier
        ) same
    ), signatures AS (
        INSERT INTO fs.signature_count AS c (signature, attributes, entities)
        SELECT signature, attributes, sum(step) FROM (
            SELECT old, had, -1 FROM touched WHERE old <> new AND had IS NOT NULL
            UNION ALL SELECT new, has, 1 FROM touched WHERE old <> new AND has IS NOT NULL
        ) steps (signature, attributes, step) GROUP BY 1, 2
        ON CONFLICT (signature) DO UPDATE SET entities = c.entities + excluded.entities
    ), refs AS (
        INSERT INTO fs.ref_count AS c (target, a, source, refs)
        SELECT step.target, link.a, step.source, sum(step.refs) FROM (
            SELECT edge.a, edge.was, edge.is_now, s.old AS old_source, s.new AS new_source,
                   t.old AS old_target, t.new AS new_target, count(*) AS refs
            FROM edge JOIN known s ON s.e = edge.e JOIN known t ON t.e = edge.v_ref
            GROUP BY 1, 2, 3, 4, 5, 6, 7
        ) link, LATERAL (
            SELECT old_source, old_target, -link.refs WHERE was UNION ALL SELECT new_source, new_target, link.refs WHERE is_now
        ) step (source, target, refs)
        GROUP BY 1, 2, 3 HAVING sum(step.refs) <> 0
        ON CONFLICT (target, a, source) DO UPDATE SET refs = c.refs + excluded.refs
    )
    INSERT INTO fs.value_count AS c (a, held)
    SELECT a, sum(is_now::integer - was::integer) FROM held WHERE is_now <> was GROUP BY a
    ON CONFLICT (a) DO UPDATE SET held = c.held + excluded.held, analyzed = least(c.analyzed, c.held + excluded.held);

    DELETE FROM fs.signature_count c WHERE c.entities = 0;
    DELETE FROM fs.ref_count WHERE refs = 0;
END $$;

-- How far to go next in catching up with the log. Steps of about 100,000 facts bound the memory.
CREATE OR REPLACE FUNCTION fs.step_after(reached bigint, head bigint) RETURNS bigint
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    RETURN least(head, (
        SELECT tx FROM (
            SELECT tx, sum(cardinality(a)) OVER (ORDER BY tx ROWS UNBOUNDED PRECEDING) AS so_far FROM fs.log_block WHERE tx > reached
        ) blocks WHERE so_far > 100000 ORDER BY tx LIMIT 1));
END $$;

CREATE OR REPLACE FUNCTION fs.catch_up() RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    head    bigint := (SELECT max(id) FROM fs.tx);
    reached bigint := (SELECT tx FROM fs.counted);
    next    bigint;
BEGIN
    IF reached >= head THEN
        RETURN reached;
    END IF;
    PERFORM fs.require_fresh_snapshots();
    LOCK TABLE fs.stats_lock IN SHARE UPDATE EXCLUSIVE MODE;
    reached := (SELECT tx FROM fs.counted);
    WHILE reached < head LOOP
        next := fs.step_after(reached, head);
        PERFORM fs.recount(ARRAY(
            SELECT DISTINCT e FROM (SELECT unnest(e) AS e, unnest(a) AS a, asserted FROM fs.log_block WHERE tx > reached AND tx <= next) l
            WHERE e <= reached
            -- Replacing a value changes no count, unless it is a ref.
            GROUP BY e, a HAVING fs.is_ref(a) OR 2 * sum(asserted::integer) <> count(*)
            ORDER BY e), reached, next, '{}');
        reached := next;
    END LOOP;
    UPDATE fs.counted SET tx = reached;
    RETURN reached;
END $$;

-- Autovacuum never analyzes a partitioned table, and views plan badly without its statistics.
-- This does it whenever an attribute has tripled from its fewest values since the last time: autovacuum
-- may have analyzed a partition just then. The time-out is long enough to make autovacuum give way.
CREATE OR REPLACE FUNCTION fs.analyze_if_grown() RETURNS void
LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
BEGIN
    IF EXISTS (SELECT FROM fs.value_count
               WHERE held > 3 * analyzed + greatest(500, (SELECT sum(held) FROM fs.value_count) / 200)) THEN
        LOCK TABLE fs.stats_lock IN SHARE UPDATE EXCLUSIVE MODE;
        UPDATE fs.value_count SET analyzed = held;
        ANALYZE fs.sized_100, fs.attribute;  -- the first takes in fs.span
    END IF;
EXCEPTION WHEN lock_not_available THEN
    NULL;  -- it stays due, and the counts are kept
END $$;

CREATE OR REPLACE FUNCTION factstore.catch_up(with_analyze boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM fs.caller(), fs.catch_up();
    IF with_analyze THEN
        PERFORM fs.analyze_if_grown(), fs.resize_views();
    END IF;
END $$;

CREATE OR REPLACE FUNCTION factstore.counts() RETURNS json
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT json_build_object(
        'tx', (SELECT tx FROM fs.counted),
        'signatures', (SELECT coalesce(json_agg(json_build_array(signature, attributes, entities)), '[]') FROM fs.signature_count),
        'refs', (SELECT coalesce(json_agg(json_build_array(a, source, target, refs)), '[]') FROM fs.ref_count),
        'values', (SELECT coalesce(json_agg(json_build_array(a, held)), '[]') FROM fs.value_count WHERE held > 0))
$$;
