-- Sound estimates for joins of attributes' views.
--
-- The planner takes a join on an entity to match one row in N, where N counts the entities of the whole table. So it
-- expects few of the order lines to find one of 500 SKUs, though all do. Statistics belong to tables and not to views.
-- A view therefore reads the one of fs.sized_100, fs.sized_1000 and so on whose N is nearest to its attribute's size.
-- Those have no statistics on v_ref, so a join through a ref goes by the size of what it points at.

-- The size that each attribute's views should have, or NULL for those of fs.span, which take less time to plan.
CREATE OR REPLACE VIEW fs.wanted_size AS
    SELECT a, CASE WHEN total > 20000 AND held > 0 AND (fs.is_ref(a) OR 40 * size::bigint < total) THEN size END AS size
    FROM (SELECT a, held, sum(held) OVER () AS total FROM fs.value_count) counted, LATERAL (
        SELECT min(size) AS size FROM unnest('{100,1000,10000,100000,1000000}'::integer[]) size WHERE held <= 2 * size) nearest;

-- Makes the views again whose size is out. It stops at one that a reader's transaction holds, to go on next time.
CREATE OR REPLACE FUNCTION fs.resize_views() RETURNS void
LANGUAGE plpgsql SET lock_timeout = '100ms' SET jit = off AS $$
DECLARE
    due record;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_stats WHERE schemaname = 'fs' AND tablename = 'sized_100') THEN
        RETURN;
    END IF;
    FOR due IN
        SELECT t, w.size FROM fs.attribute t LEFT JOIN fs.wanted_size w ON w.a = t.id
        WHERE t.ident NOT IN ('fs/actor', 'fs/at') AND NOT EXISTS (
            SELECT FROM pg_rewrite r JOIN pg_depend d ON d.classid = r.tableoid AND d.objid = r.oid
            WHERE r.ev_class = to_regclass(format('current.%I', t.ident))
              AND d.refobjid = to_regclass(coalesce('fs.sized_' || w.size, 'fs.span')) OFFSET 0)
    LOOP
        BEGIN
            PERFORM fs.create_views(due.t, due.size);
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            RETURN;
        END;
    END LOOP;
END $$;
