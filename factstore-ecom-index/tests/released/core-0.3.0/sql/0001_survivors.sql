-- Both read the view "core/same_as", so they follow as_of.

-- Each duplicate with the entity at the end of its chain. For totals over many rows:
--   LEFT JOIN core.duplicates d ON d.e = x.v ... GROUP BY coalesce(d.survivor, x.v)
CREATE VIEW duplicates AS
    WITH RECURSIVE chain (e, reached) AS (
        SELECT e, v FROM current."core/same_as"
        UNION  -- not ALL: plain SQL can write a cycle, and the walk must still end
        SELECT chain.e, link.v FROM chain JOIN current."core/same_as" link ON link.e = chain.reached
    )
    SELECT e, reached AS survivor FROM chain
    WHERE NOT EXISTS (SELECT FROM current."core/same_as" link WHERE link.e = chain.reached);

-- The entity that this one is merged into, or itself. So is one whose chain never ends.
CREATE FUNCTION survivor(entity bigint) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    passed  bigint[] := '{}';
    reached bigint := entity;
    next    bigint;
BEGIN
    LOOP
        SELECT v INTO next FROM current."core/same_as" WHERE e = reached;
        IF next IS NULL THEN
            RETURN reached;
        ELSIF next = ANY (passed) THEN
            RETURN entity;
        END IF;
        passed := passed || reached;
        reached := next;
    END LOOP;
END $$;
