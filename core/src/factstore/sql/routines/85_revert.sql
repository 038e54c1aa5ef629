-- Planning a revert. A revert is an ordinary transaction that names others in fs/reverts. These functions work out
-- its facts, which then take the usual write path with every check.

-- fs.void, as of factstore.as_of.
CREATE OR REPLACE FUNCTION factstore.voided(reverting bigint[] DEFAULT '{}') RETURNS SETOF bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT unnest(fs.void(factstore.horizon(), reverting))
$$;

-- The transactions that reverting these would make void, or make stand again.
CREATE OR REPLACE FUNCTION fs.toggled_by(reverting bigint[]) RETURNS bigint[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT tx FROM (SELECT factstore.voided() UNION ALL SELECT factstore.voided(reverting)) both_sets (tx)
                 GROUP BY tx HAVING count(*) = 1)
$$;

-- A summary of reverting these transactions: whether it is allowed, and how many facts it covers, counted up to `most`.
CREATE OR REPLACE FUNCTION fs.scope_of(named bigint[], most bigint) RETURNS json
LANGUAGE plpgsql STABLE SET jit = off AS $$
DECLARE
    caller  record := fs.authorize('{writer,owner}');
    toggled bigint[] := fs.toggled_by(named);
BEGIN
    RETURN json_build_object(
        'head', (SELECT max(id) FROM fs.tx), 'named', named, 'changes_anything', cardinality(toggled) > 0,
        'objection', (SELECT min(fs.revert_objection(tx, caller.actor, caller.kind = 'owner')) FROM unnest(named) tx),
        'facts', greatest(
            (SELECT count(*) FROM (SELECT unnest(a) FROM fs.log_block
                                   WHERE tx = ANY (toggled) AND asserted LIMIT most + 1) counted),
            (SELECT sum(bit_count(members::bit(64)) * length(translate(kinds, 'nbpd', '')))
             FROM fs.confirmed WHERE tx = ANY (toggled))));
END $$;

-- fs.scope_of one transaction, or else of an actor's transactions after `since`.
CREATE OR REPLACE FUNCTION factstore.revert_scope(one bigint, writer bigint, since bigint, most bigint) RETURNS json
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT fs.scope_of(ARRAY(SELECT id FROM fs.tx WHERE id = one
                             UNION ALL SELECT id FROM fs.tx WHERE actor = writer AND id > since ORDER BY 1), most)
$$;

-- fs.scope_of the standing transactions that read or cite some sources. It leaves out those that only logged a
-- change of winner, although they cite the winner's source.
CREATE OR REPLACE FUNCTION factstore.revert_scope_of_sources(sources bigint[], most bigint) RETURNS json
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT fs.scope_of(ARRAY(
        SELECT t.id FROM unnest(fs.transactions_citing(sources)) citing JOIN fs.tx t ON t.id = citing
        WHERE t.id NOT IN (SELECT factstore.voided())
          AND (EXISTS (SELECT FROM fs.reading WHERE tx = t.id) OR NOT EXISTS (SELECT FROM fs.confirmed WHERE tx = t.id))
        ORDER BY 1), most)
$$;

CREATE OR REPLACE FUNCTION fs.revert_objection(target bigint, writer bigint, is_owner boolean) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN NOT EXISTS (SELECT FROM fs.tx WHERE id = target) THEN 'kernel_only'
        WHEN NOT is_owner AND (SELECT actor FROM fs.tx WHERE id = target) <> writer THEN 'not_own'
        WHEN EXISTS (SELECT FROM fs.live l JOIN fs.attribute t ON t.id = l.a
                     WHERE l.e = target AND t.ident LIKE 'fs/%' AND t.ident <> 'fs/reverts') THEN 'irreversible'
        WHEN EXISTS (SELECT FROM fs.attribute WHERE moved_in = target) THEN 'irreversible'
    END
$$;

-- The facts of a revert. Each value that the toggled transactions claimed goes to the winner among the remaining claims.
-- `step` is assert or retract; or cite, with the source of a value that comes back in `e`; or else it says why
-- the value is left:
--
--   changed     a standing transaction, `by_tx`, has written it since
--   in_use      it identifies or describes an entity that a standing transaction, `by_tx`, uses
--   vocabulary  it is about an attribute or an actor, and those are never reverted
CREATE OR REPLACE FUNCTION factstore.revert_plan(reverting bigint[])
RETURNS TABLE (e bigint, a integer, v text, step text, by_tx bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_nestloop = off SET enable_memoize = off SET jit = off
SET work_mem = '256MB' SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
#variable_conflict use_column
DECLARE
    toggled bigint[] := fs.toggled_by(reverting);
    context fs.context := fs.context_at();
    -- With sources, a key with no claim can also remain after a withdrawal or an excision.
    has_sources boolean := EXISTS (SELECT FROM fs.reading);
    undone  bigint[] := ARRAY(SELECT unnest(context.void)
                              EXCEPT SELECT e FROM fs.live WHERE a = fs.number_of('fs/reverts') AND fs.is_ref(a));
    keys    integer[] := ARRAY(SELECT id FROM fs.attribute WHERE is_identity AND has_sources);
    pairs   bigint[] := fs.with_dependents(fs.pairs_in(toggled));
    nearby  bigint[];
BEGIN
    context.void := fs.void(context.horizon, reverting);
    -- `nearby` are the values that were kept because others used them. This revert may remove their last use.
    IF undone <> '{}' OR has_sources THEN
        nearby := ARRAY(
            SELECT fs.pair(e, a) FROM (
                SELECT l.* FROM (
                    SELECT fs.pair_entity(p) AS e FROM unnest(pairs) p
                    UNION SELECT l.v_integer FROM unnest(toggled) given,
                                 LATERAL (SELECT v_integer FROM fs.log_entry WHERE tx = given AND fs.is_ref(a) OFFSET 0) l
                ) near, LATERAL (SELECT e, a, tx FROM fs.live WHERE e = near.e AND e <> tx OFFSET 0) l OFFSET 0
            ) held WHERE tx IN (SELECT unnest(undone)) OR a = ANY (keys)
            EXCEPT SELECT unnest(pairs));
    END IF;

    RETURN QUERY
    WITH settled AS MATERIALIZED (
        SELECT *, fs.pair(e, a) IN (SELECT unnest(nearby)) AS is_nearby FROM fs.settlement(pairs || nearby, context)
    ), logged AS MATERIALIZED (
        SELECT e, a, CASE WHEN many THEN fs.group_key_of(fs.comparable(a, v)) ELSE '' END AS group_key, is_kernel, max(tx) AS tx,
               coalesce(max(v) FILTER (WHERE asserted), max(v)) AS v
        FROM (
            SELECT l.e, l.a, l.tx, l.asserted, t.many, t.ident LIKE 'fs/%' AS is_kernel,
                   fs.logged_text(t.type, l.v_string, l.v_decimal, l.v_integer, l.v_time) AS v
            FROM (SELECT l.*
                  FROM unnest(toggled) given,
                       LATERAL (SELECT * FROM fs.log_entry WHERE tx = given AND e <> given OFFSET 0) l
                  OFFSET 0) l
            JOIN fs.attribute t ON t.id = l.a
        ) entry GROUP BY 1, 2, 3, 4
    )
    SELECT e, a, coalesce(wanted, held), step, CASE WHEN step = 'in_use' THEN by_tx END
    FROM settled WHERE step = 'retract' OR (step IS NOT NULL AND NOT is_nearby)
    UNION ALL
    SELECT DISTINCT source, 0, NULL::text, 'cite', NULL::bigint FROM settled
    WHERE step = 'assert' AND source IS NOT NULL AND NOT is_nearby
    UNION ALL
    SELECT e, a, v, 'vocabulary', NULL FROM logged WHERE is_kernel
    UNION ALL  -- A value that a later source only confirms needs no mention.
    SELECT l.e, l.a, l.v, 'changed', s.by_tx FROM logged l JOIN settled s USING (e, a, group_key)
    WHERE s.step IS NULL AND s.by_tx > l.tx
      AND (s.source IS NULL OR fs.comparable(l.a, s.held) IS DISTINCT FROM fs.comparable(l.a, l.v))
    ORDER BY 1, 2, 3;
END $$;

-- Records the values that a revert could not change, or that a plugin chose, so that `verify` expects them to differ.
CREATE OR REPLACE FUNCTION factstore.leave_unsettled(entities bigint[], idents text[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT fs.authorize('{writer,owner}');
    SELECT fs.postpone(ARRAY(SELECT fs.pair(u.e, t.id) FROM unnest(entities, idents) u (e, ident)
                             JOIN fs.attribute t USING (ident)), NULL);
$$;

-- Settles keys that a revert kept because other values used them, and returns those that are now retracted.
CREATE OR REPLACE FUNCTION factstore.release_keys(entities bigint[], idents text[]) RETURNS TABLE (e bigint, ident text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
DECLARE
    caller record := fs.authorize('{writer,owner}');
    pairs  bigint[] := ARRAY(SELECT fs.pair(u.e, t.id) FROM unnest(entities, idents) u (e, ident)
                             JOIN fs.attribute t USING (ident));
BEGIN
    PERFORM fs.lock_for_writing();
    PERFORM fs.settle(pairs, caller.actor);
    RETURN QUERY SELECT u.e, u.ident FROM unnest(entities, idents) u (e, ident) JOIN fs.attribute t USING (ident)
                 WHERE (SELECT true FROM fs.live l WHERE l.e = u.e AND l.a = t.id LIMIT 1) IS NULL;
END $$;
