-- The reads behind `query`, `entity`, `resolve` and `changes`.

-- The quickest search path that shows the present. The views in fs_short would miss a long string, so they
-- serve only if the statement will run on this same snapshot, and it holds none.
CREATE OR REPLACE FUNCTION factstore.views_of_the_present() RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM FROM fs.live WHERE fs.is_string(a) AND fs.is_long(v_string) ORDER BY a, v_instant LIMIT 1;
    RETURN CASE WHEN FOUND OR current_setting('transaction_isolation') <> 'repeatable read'
                THEN 'fs_present, current, public, pg_temp' ELSE 'fs_present, fs_short, current, public, pg_temp' END;
END $$;

-- Runs a user's statement as :"sandbox", which owns this function: a role that can read the
-- views and nothing else. It can't signal any login, and inside a definer function it can't
-- switch back. Rows are fetched here, because a later FETCH would run as the caller.
-- Each row comes back as a record literal, and a final NULL says that there were more. The cursor
-- stays open so that the client can ask for its columns with FETCH 0, which runs nothing.
CREATE OR REPLACE FUNCTION factstore.run_query(statement text, max_rows bigint, max_bytes bigint) RETURNS SETOF text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = current, public, pg_temp SET cursor_tuple_fraction = 1
-- With the low cost that suits SSDs, the planner reads a whole attribute in its index's order, which is up to five
-- times slower than in the table's, also from memory.
SET random_page_cost = 4 AS $$
DECLARE
    result  refcursor := 'factstore_result';
    fetched record;
    literal text;
BEGIN
    -- Otherwise a statement could use the sandbox's one right, to alter this function.
    IF NOT current_setting('transaction_read_only')::boolean THEN
        RAISE insufficient_privilege USING MESSAGE = 'factstore.run_query needs a read-only transaction.';
    END IF;
    IF concat(current_setting('factstore.as_of', true), current_setting('factstore.known_at', true)) = ''
       AND statement !~* 'set_config' THEN
        literal := set_config('search_path', factstore.views_of_the_present(), true);  -- PERFORM is slower
    END IF;
    OPEN result NO SCROLL FOR EXECUTE statement;
    -- A view refuses known_at only once it meets a row, and a filter may leave it none. But planning has
    -- locked every view that the statement names, also through other views.
    IF current_setting('factstore.known_at', true) <> '' THEN
        PERFORM factstore.as_of() FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_class c ON c.oid = l.relation
        WHERE l.pid = pg_backend_pid() AND c.relnamespace IN ('current'::regnamespace, 'history'::regnamespace);
    END IF;
    LOOP
        FETCH result INTO fetched;
        EXIT WHEN NOT FOUND;
        literal := fetched::text;
        max_rows := max_rows - 1;
        max_bytes := max_bytes - octet_length(literal);
        IF max_rows < 0 OR max_bytes < 0 THEN
            RETURN NEXT NULL;
            -- FETCH 0 would repeat the row that the cursor is on. A new one is on none, and the MOVE
            -- makes a statement such as EXPLAIN ANALYZE run here and not in that FETCH.
            CLOSE result;
            OPEN result NO SCROLL FOR EXECUTE statement;
            MOVE FORWARD 0 FROM result;
            EXIT;
        END IF;
        RETURN NEXT literal;
    END LOOP;
END $$;

-- For each lookup, the entities that held its value. There can be several only before its
-- attribute became an identity.
CREATE OR REPLACE FUNCTION factstore.resolve(idents text[], keys text[], as_of bigint) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT json_agg(CASE WHEN t.type = 'string' THEN ARRAY(  -- nearly all are, and they take a shorter way
            SELECT s.e FROM fs.span s
            WHERE s.a = t.id AND s.v_string = fs.identity_string(u.key) AND fs.is_short_string(s.a, s.v_string)
              AND s.tx <= as_of AND (s.ended IS NULL OR s.ended > as_of)
        ) ELSE ARRAY(
            SELECT h.e FROM fs.typed(t.type, true, u.key) v, fs.holders(
                t.id, NULL, v.v_decimal, v.v_boolean, v.v_date, v.v_instant, CASE WHEN t.type = 'ref' THEN u.key::bigint END, as_of) h
        ) END ORDER BY u.n)
        FROM unnest(idents, keys) WITH ORDINALITY u (ident, key, n),
             LATERAL (SELECT id, type FROM fs.attribute WHERE ident = u.ident OFFSET 0) t);
END $$;

-- Rows of (e, attribute, value, tx, op, how many such rows there are), at most `most` for each
-- entity and attribute: the newest. `numbers` narrows the attributes.
CREATE OR REPLACE FUNCTION factstore.facts_about(
    entities bigint[], numbers integer[], as_of bigint, with_history boolean, most bigint
) RETURNS json LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT coalesce(json_agg(json_build_array(e, a, v, tx, op, total) ORDER BY e, tx, op DESC, a, v), '[]') FROM (
            SELECT x.e, s.a, fs.as_text(s.v_string, s.v_decimal, s.v_boolean, s.v_date, s.v_instant, s.v_ref) AS v,
                   event.tx, event.op, count(*) OVER (PARTITION BY x.e, s.a) AS total,
                   row_number() OVER (PARTITION BY x.e, s.a ORDER BY event.tx DESC, event.op) AS place
            FROM unnest(entities) x (e),
                 LATERAL (SELECT * FROM fs.span WHERE e = x.e AND (numbers IS NULL OR a IN (SELECT unnest(numbers)))
                            AND (ended IS NULL OR ended > CASE WHEN with_history THEN 0 ELSE as_of END) OFFSET 0) s,
                 LATERAL (VALUES (s.tx, 'assert'), (s.ended, 'retract')) event (tx, op)
            WHERE event.tx <= as_of
        ) ranked WHERE most IS NULL OR place <= most);
END $$;

-- Rows of (attribute, how many entities refer to `entity` through it, up to `most` of them).
CREATE OR REPLACE FUNCTION factstore.referrers(entity bigint, as_of bigint, most bigint) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT coalesce(json_agg(json_build_array(t.id, cardinality(r.sources), r.sources[:most]) ORDER BY t.ident), '[]')
        FROM fs.attribute t, LATERAL (
            SELECT ARRAY(
                SELECT e FROM fs.span
                WHERE a = t.id AND v_ref = entity AND fs.is_ref(a) AND tx <= as_of AND (ended IS NULL OR ended > as_of)
                UNION ALL
                SELECT id FROM fs.tx WHERE t.ident = 'fs/actor' AND actor = entity AND id <= as_of
                ORDER BY 1) AS sources
            OFFSET 0
        ) r
        WHERE fs.is_ref(t.id) AND cardinality(r.sources) > 0);
END $$;

-- Rows of (tx, actor, actor's name as of `as_of`, at).
CREATE OR REPLACE FUNCTION factstore.stamps(transactions bigint[], as_of bigint) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    name_attribute integer := fs.number_of('fs/name');
BEGIN
    RETURN (
        SELECT coalesce(json_agg(json_build_array(t.id, t.actor, (
            SELECT v_string FROM fs.span s
            WHERE s.e = t.actor AND s.a = name_attribute AND s.tx <= as_of AND (s.ended IS NULL OR s.ended > as_of)
        ), t.at) ORDER BY t.id), '[]')
        FROM fs.tx t WHERE t.id = ANY (transactions));
END $$;

-- Transactions in (since, as_of] as rows of (tx, how many facts it has, up to `most_facts` of them).
-- It ends early, after a whole transaction, once it holds 100,000 facts.
CREATE OR REPLACE FUNCTION factstore.changes(since bigint, as_of bigint, writer bigint, most bigint, most_facts bigint)
RETURNS TABLE (tx bigint, total bigint, facts json)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    budget bigint := 100000;
BEGIN
    FOR tx IN
        (SELECT id FROM fs.tx WHERE writer IS NULL AND id > since AND id <= as_of ORDER BY id LIMIT most)
        UNION ALL
        (SELECT id FROM fs.tx WHERE actor = writer AND id > since AND id <= as_of ORDER BY id LIMIT most)
        ORDER BY 1
    LOOP
        total := (SELECT coalesce(sum(cardinality(l.a)), 0) FROM fs.log_block l WHERE l.tx = changes.tx);
        SELECT coalesce(json_agg(json_build_array(f.e, f.a, f.v, f.op)), '[]') INTO facts FROM (
            SELECT l.e, l.a, l.v, l.op FROM factstore.log l WHERE l.tx = changes.tx
            ORDER BY l.e <> l.tx, l.e, l.a, l.op DESC, l.v LIMIT most_facts
        ) f;
        RETURN NEXT;
        budget := budget - least(total, most_facts);
        EXIT WHEN budget <= 0;
    END LOOP;
END $$;
