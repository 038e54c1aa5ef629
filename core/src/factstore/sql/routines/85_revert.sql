-- Undoing. A revert is an ordinary transaction that names others in fs/reverts. These functions only
-- work out its facts, which then take the usual write path with every check.

-- The transactions that count for nothing: those that a standing revert names, and the reverts
-- themselves, which only carry that out. `reverting` supposes one more revert, of those.
CREATE OR REPLACE FUNCTION factstore.voided(reverting bigint[] DEFAULT '{}') RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    number  integer := fs.number_of('fs/reverts');
    horizon bigint := factstore.horizon();
    undone  bigint[] := reverting;
    reverts bigint[] := '{}';
    revert  record;
BEGIN
    -- Newest first, since only a later revert can undo a revert.
    FOR revert IN
        SELECT e, array_agg(v_ref) AS named FROM fs.live WHERE a = number AND a >= 6000000 AND tx <= horizon
        GROUP BY e ORDER BY e DESC
    LOOP
        IF revert.e <> ALL (undone) THEN
            undone := undone || revert.named;
        END IF;
        reverts := reverts || revert.e;
    END LOOP;
    RETURN QUERY SELECT DISTINCT unnest(undone || reverts);
END $$;

-- The transactions that reverting these would void, or bring back.
CREATE OR REPLACE FUNCTION fs.turned_by(reverting bigint[]) RETURNS bigint[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT tx FROM (SELECT factstore.voided() UNION ALL SELECT factstore.voided(reverting)) both_sets (tx)
                 GROUP BY tx HAVING count(*) = 1)
$$;

-- What a revert would cover: one transaction, or else an actor's after `since`.
CREATE OR REPLACE FUNCTION factstore.revert_scope(one bigint, writer bigint, since bigint, most bigint) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    caller record := fs.authorize('{writer,owner}');
    named  bigint[] := ARRAY(SELECT id FROM fs.tx WHERE id = one
                             UNION ALL SELECT id FROM fs.tx WHERE actor = writer AND id > since ORDER BY 1);
    turned bigint[] := fs.turned_by(named);
BEGIN
    RETURN json_build_object(
        'head', (SELECT max(id) FROM fs.tx), 'named', named, 'changes_anything', cardinality(turned) > 0,
        'objection', (SELECT min(fs.revert_objection(tx, caller.actor, caller.kind = 'owner')) FROM unnest(named) tx),
        'facts', (SELECT count(*) FROM (SELECT unnest(a) FROM fs.log_block WHERE tx = ANY (turned) AND asserted LIMIT most + 1) counted));
END $$;

CREATE OR REPLACE FUNCTION fs.revert_objection(target bigint, writer bigint, is_owner boolean) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN NOT EXISTS (SELECT FROM fs.tx WHERE id = target) THEN 'kernel_only'
        WHEN NOT is_owner AND (SELECT actor FROM fs.tx WHERE id = target) <> writer THEN 'not_own'
        WHEN EXISTS (SELECT FROM fs.live l JOIN fs.attribute t ON t.id = l.a
                     WHERE l.e = target AND t.ident LIKE 'fs/%' AND t.ident <> 'fs/reverts') THEN 'irreversible'
    END
$$;

-- Each value that the turned transactions touched goes to what the last standing one made of it.
-- `step` is assert or retract, or else says why the value is left:
--
--   changed     a standing transaction, `by_tx`, has written it since
--   in_use      it identifies or describes an entity on which a standing transaction, `by_tx`, has built
--   vocabulary  it is about an attribute or an actor, and those never go back
CREATE OR REPLACE FUNCTION factstore.revert_plan(reverting bigint[])
RETURNS TABLE (e bigint, a integer, v text, step text, by_tx bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
-- As in fs.recount: probe tables by index, and join the results by hash. An OFFSET 0 around the
-- probes keeps such a join from moving in among them, where it would be made afresh for each.
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_nestloop = off SET enable_memoize = off SET jit = off
SET work_mem = '256MB' SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
    WITH turned AS MATERIALIZED (SELECT unnest(fs.turned_by(reverting)) AS tx),
    void AS MATERIALIZED (SELECT factstore.voided(reverting) AS tx),
    undone_before AS MATERIALIZED (
        SELECT factstore.voided() AS tx EXCEPT SELECT e FROM fs.live WHERE a = fs.number_of('fs/reverts') AND a >= 6000000
    ), logged AS MATERIALIZED (
        SELECT l.e, l.a, CASE WHEN l.a >= 6000000 THEN l.v_integer END AS target, l.e = l.tx AS is_provenance
        FROM turned, LATERAL (SELECT * FROM fs.log_entry WHERE tx = turned.tx OFFSET 0) l
    ), pair AS (
        SELECT e, a FROM logged WHERE NOT is_provenance
        UNION  -- what an earlier revert had to leave may have lost its last use now
        SELECT e, a FROM (
            SELECT l.* FROM (SELECT e FROM logged WHERE NOT is_provenance UNION SELECT target FROM logged) near,
                 LATERAL (SELECT e, a, tx FROM fs.live WHERE e = near.e AND e <> tx OFFSET 0) l
            WHERE EXISTS (SELECT FROM undone_before) OFFSET 0
        ) nearby WHERE tx IN (SELECT tx FROM undone_before)
    ), event AS (
        SELECT p.e, p.a, t.is_identity, t.ident LIKE 'fs/%' AS is_kernel, x.tx, x.asserts, x.v, s.ended IS NULL AS is_live,
               CASE WHEN t.many THEN fs.as_text(v_string, trim_scale(v_decimal), v_boolean, v_date, v_instant, v_ref) END AS slot,
               x.tx NOT IN (SELECT tx FROM void) AS stands,
               x.tx IN (SELECT tx FROM turned) AS is_turned
        FROM pair p JOIN fs.attribute t ON t.id = p.a,
             LATERAL (SELECT * FROM fs.span WHERE e = p.e AND a = p.a OFFSET 0) s,
             LATERAL (SELECT tx, asserts, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v
                      FROM (VALUES (s.tx, true), (s.ended, false)) half (tx, asserts) WHERE tx IS NOT NULL) x
    ), slot AS MATERIALIZED (
        -- Within a transaction, a new value outranks the retraction that comes with it.
        SELECT DISTINCT ON (e, a, slot) e, a, is_identity, is_kernel,
               CASE WHEN stands AND asserts THEN v END AS wanted, CASE WHEN stands THEN tx END AS standing_tx,
               max(v) FILTER (WHERE is_live) OVER whole AS held, max(tx) FILTER (WHERE is_live) OVER whole AS held_tx,
               max(tx) FILTER (WHERE is_turned) OVER whole AS turned_tx,
               coalesce(max(v) FILTER (WHERE is_turned AND asserts) OVER whole, v) AS stated
        FROM event WINDOW whole AS (PARTITION BY e, a, slot)
        ORDER BY e, a, slot, stands DESC, tx DESC, asserts DESC
    ), change AS MATERIALIZED (
        SELECT * FROM slot
        WHERE NOT is_kernel AND wanted IS DISTINCT FROM held AND (standing_tx > turned_tx) IS NOT TRUE
          AND (turned_tx IS NOT NULL OR (wanted IS NULL AND held_tx IN (SELECT tx FROM undone_before)))
    ), losing_key AS MATERIALIZED (
        SELECT e, min(held_tx) AS keyed_tx FROM change WHERE is_identity AND wanted IS NULL GROUP BY e
    ), ref_attribute AS MATERIALIZED (
        SELECT ARRAY(SELECT id FROM fs.attribute t WHERE id >= 6000000 AND (
            SELECT true FROM fs.live WHERE a = t.id AND a >= 6000000 LIMIT 1)) AS numbers
    ), staying AS (
        SELECT use.keyed AS e, use.tx, use.e = use.tx AS is_citation, use.e = use.keyed AND t.is_identity AS is_key,
               use.tx > use.keyed_tx AS is_later
        FROM (
            SELECT k.e AS keyed, k.keyed_tx, found.* FROM losing_key k, LATERAL (
                SELECT e, a, tx FROM fs.live WHERE e = k.e
                UNION ALL
                SELECT l.* FROM unnest((SELECT numbers FROM ref_attribute)) number,
                     LATERAL (SELECT e, a, tx FROM fs.live WHERE a = number AND v_ref = k.e AND a >= 6000000 OFFSET 0) l
                OFFSET 0
            ) found OFFSET 0
        ) use JOIN fs.attribute t ON t.id = use.a
        WHERE NOT (use.e = use.tx AND use.tx IN (SELECT tx FROM void))
          AND NOT EXISTS (SELECT FROM change c WHERE c.e = use.e AND c.a = use.a AND c.held_tx = use.tx)
    ), in_use AS (
        SELECT e, max(tx) AS tx, bool_or(is_citation) AS is_cited FROM staying GROUP BY e
        HAVING bool_or(is_later) AND NOT bool_or(is_key)
    )
    SELECT c.e, c.a, coalesce(c.wanted, c.held),
           CASE WHEN c.wanted IS NOT NULL THEN 'assert' WHEN u.e IS NULL THEN 'retract' ELSE 'in_use' END, u.tx
    FROM change c LEFT JOIN in_use u ON u.e = c.e AND c.wanted IS NULL AND (c.is_identity OR u.is_cited)
    WHERE u.e IS NULL OR c.turned_tx IS NOT NULL
    UNION ALL
    SELECT e, a, stated, CASE WHEN is_kernel THEN 'vocabulary' ELSE 'changed' END, CASE WHEN NOT is_kernel THEN standing_tx END
    FROM slot WHERE turned_tx IS NOT NULL AND (is_kernel OR standing_tx > turned_tx)
    ORDER BY 1, 2, 3
$$;
