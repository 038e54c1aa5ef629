-- Kinds' stored rows, caught up from the log's tail. It takes no lock that a writer needs.
--
-- A table has only the attributes that its entities have used. It never moves past a value that it has no column for,
-- so a column can be added empty.

-- Deletes the stored rows of `gone`, and adds those that `members` have as of a transaction.
CREATE OR REPLACE FUNCTION fs.store_rows(made fs.kind_view, gone bigint[], members bigint[], horizon bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    deleted bigint := 0;
    added   bigint := 0;
    columns text;
    split   text;
BEGIN
    IF gone <> '{}' THEN
        EXECUTE format('DELETE FROM fs.kind_%s WHERE e = ANY ($1)', (made.spec).number) USING gone;
        GET DIAGNOSTICS deleted = ROW_COUNT;
    END IF;
    IF members <> '{}' THEN
        SELECT string_agg(format(CASE WHEN is_array THEN 'a%1$s, several%1$s' ELSE 'a%s' END, a), ', '),
               string_agg(format(CASE WHEN is_array THEN 'CASE WHEN cardinality(a%1$s) = 1 THEN a%1$s[1] END,
                                                          CASE WHEN cardinality(a%1$s) > 1 THEN a%1$s END' ELSE 'a%s' END, a), ', ')
        INTO columns, split FROM unnest(made.stored) a, LATERAL (SELECT a = ANY ((made.spec).arrays)) many (is_array);
        EXECUTE format('INSERT INTO fs.kind_%s (e, %s) SELECT e, %s FROM (%s) whole ORDER BY e', (made.spec).number, columns, split,
                       fs.rows_query(made.spec, made.stored)) USING members, horizon;
        GET DIAGNOSTICS added = ROW_COUNT;
    END IF;
    UPDATE fs.kind_progress SET total = total + added - deleted, analyzed = least(analyzed, total + added - deleted)
    WHERE number = (made.spec).number AND added <> deleted;
END $$;

-- The kinds whose stored rows can move on.
CREATE OR REPLACE VIEW fs.fillable_kind AS
    SELECT v AS made, p.number, p.tx FROM fs.kind_view v JOIN fs.kind_progress p ON p.number = (v.spec).number
    WHERE NOT v.is_wrong AND p.awaited <@ v.stored;

-- Moves the kinds that are furthest behind one step towards `head`. False if none is behind.
CREATE OR REPLACE FUNCTION fs.fill_kinds(head bigint) RETURNS boolean
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '64MB' AS $$
DECLARE
    reached bigint := (SELECT min(tx) FROM fs.fillable_kind WHERE tx < head);
    next    bigint;
    changed bigint[];
    gone    bigint[];
    kind    record;
    missing integer[];
BEGIN
    IF reached IS NULL THEN
        RETURN false;
    END IF;
    next := least(fs.step_after(reached, head), (SELECT min(tx) FROM fs.fillable_kind WHERE tx > reached));
    changed := fs.changed_entities(reached, next, NULL, fs.with_role('same_as'));
    gone := ARRAY(SELECT e FROM unnest(changed) e WHERE e <= reached);
    FOR kind IN
        WITH alike AS MATERIALIZED (
            SELECT attributes, array_agg(e) AS entities FROM (
                SELECT e, array_agg(a) AS attributes FROM fs.merged_values(changed, next, fs.with_role('same_as')) GROUP BY e
            ) held GROUP BY attributes
        ), matched AS MATERIALIZED (
            SELECT number, attributes, entities FROM fs.fillable_kind, alike
            WHERE tx = reached AND fs.is_member((made).spec.keys, (made).spec.needs, attributes)
        )
        SELECT made, number, ARRAY(SELECT unnest(entities) FROM matched WHERE number = k.number) AS members,
               ARRAY(SELECT DISTINCT unnest(attributes) FROM matched WHERE number = k.number) AS used
        FROM fs.fillable_kind k WHERE tx = reached AND ((gone <> '{}' AND (made).stored <> '{}') OR number IN (SELECT number FROM matched))
    LOOP
        IF NOT kind.used <@ (kind.made).stored THEN
            PERFORM fs.add_columns((kind.made).origin, ARRAY(SELECT id FROM fs.column_attribute WHERE id = ANY (kind.used) ORDER BY e));
            missing := ARRAY(SELECT a FROM fs.kind k, unnest(k.attributes) a
                             WHERE k.origin = (kind.made).origin AND a = ANY (kind.used) AND a <> ALL ((kind.made).stored));
            IF missing <> '{}' THEN
                UPDATE fs.kind_progress SET awaited = missing WHERE number = kind.number;
                UPDATE fs.kinds_defined SET basis = NULL;
                CONTINUE;
            END IF;
        END IF;
        PERFORM fs.store_rows(kind.made, gone, kind.members, next);
    END LOOP;
    UPDATE fs.kind_progress SET tx = next WHERE number IN (SELECT number FROM fs.fillable_kind WHERE tx = reached);

    -- Autovacuum would take a minute to notice, and plans would be poor until then.
    FOR kind IN UPDATE fs.kind_progress SET analyzed = total WHERE total > 3 * analyzed + 100 RETURNING number LOOP
        EXECUTE format('ANALYZE (SKIP_LOCKED) fs.kind_%s', kind.number);
    END LOOP;
    RETURN true;
END $$;

-- One step of factstore.refresh_kinds. False if there was nothing to do. Relations change in steps of their own,
-- because readers wait for those. The first step tries again what readers' transactions held up before.
CREATE OR REPLACE FUNCTION factstore.refresh_kinds_step(goal bigint, is_first boolean) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET client_min_messages = error SET lock_timeout = '5s' AS $$
DECLARE
    head bigint;
BEGIN
    PERFORM fs.caller(), fs.require_fresh_snapshots(), set_config('synchronous_commit', 'off', true);
    LOCK TABLE fs.kinds_lock IN SHARE UPDATE EXCLUSIVE MODE;
    head := least(goal, (SELECT max(id) FROM fs.tx));  -- read first, so that the definitions are at least as new
    IF EXISTS (SELECT FROM fs.kinds_defined WHERE basis IS DISTINCT FROM fs.kinds_basis() OR (is_first AND is_held_up)) THEN
        PERFORM fs.define_kinds();
        RETURN true;
    END IF;
    RETURN fs.fill_kinds(head);
END $$;

-- For writers, who must not wait for rows to be stored: makes the relations, with any columns that a transaction has
-- brought into use. False if they were right already.
CREATE OR REPLACE FUNCTION factstore.define_kinds(written bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET plan_cache_mode = force_generic_plan SET client_min_messages = error SET lock_timeout = '2s' AS $$
DECLARE
    is_locked boolean := false;
    lacking   record;
BEGIN
    PERFORM fs.caller(), fs.require_fresh_snapshots();
    IF EXISTS (SELECT FROM fs.kinds_defined WHERE basis IS DISTINCT FROM fs.kinds_basis()) THEN
        LOCK TABLE fs.kinds_lock IN SHARE UPDATE EXCLUSIVE MODE;
        is_locked := true;
        PERFORM fs.define_kinds();
    END IF;
    FOR lacking IN
        SELECT k.origin, array_agg(t.id ORDER BY t.e) AS attributes
        FROM (SELECT DISTINCT ARRAY(SELECT a FROM fs.live WHERE e = logged.e) AS attributes
              FROM (SELECT DISTINCT unnest(e) AS e FROM fs.log_block WHERE tx = written AND asserted) logged) held
        JOIN fs.kind_view v ON fs.is_member((v.spec).keys, (v.spec).needs, held.attributes) JOIN fs.kind k USING (origin)
        JOIN fs.column_attribute t ON t.id = ANY (held.attributes) AND t.id <> ALL (k.attributes)
        WHERE cardinality(k.attributes) < 250 GROUP BY k.origin
    LOOP
        LOCK TABLE fs.kinds_lock IN SHARE UPDATE EXCLUSIVE MODE;
        is_locked := true;
        PERFORM fs.add_columns(lacking.origin, lacking.attributes), fs.define_kinds();
    END LOOP;
    RETURN is_locked;
END $$;

-- Brings the kinds' relations and stored rows up to date. Any login may call it, because it stores only what is derived.
CREATE OR REPLACE PROCEDURE factstore.refresh_kinds() LANGUAGE plpgsql AS $$
DECLARE
    goal     bigint := factstore.transaction_at(NULL);
    is_first boolean := true;
BEGIN
    IF factstore.kinds_are_stored(goal) THEN
        RETURN;
    END IF;
    WHILE factstore.refresh_kinds_step(goal, is_first) LOOP
        COMMIT;
        is_first := false;
    END LOOP;
    COMMIT;
    PERFORM set_config('lock_timeout', '5s', true), set_config('synchronous_commit', 'off', true),
            factstore.catch_up(false);  -- for factstore.kind_caveats
    COMMIT;
END $$;

-- Works out the stored rows of these entities again, after their past has changed. The caller holds fs.kinds_lock.
CREATE OR REPLACE FUNCTION fs.restore_rows(entities bigint[]) RETURNS void
LANGUAGE sql AS $$
    SELECT fs.store_rows(v, entities, entities, p.tx)
    FROM fs.kind_view v JOIN fs.kind_progress p ON p.number = (v.spec).number WHERE v.stored <> '{}'
$$;

-- Throws a kind's stored rows away, for the next refresh to store them afresh. The caller holds fs.kinds_lock.
CREATE OR REPLACE FUNCTION fs.empty_kind(kind_number integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF to_regclass('fs.kind_' || kind_number) IS NOT NULL THEN
        EXECUTE format('DELETE FROM fs.kind_%s', kind_number);
    END IF;
    UPDATE fs.kind_progress SET tx = 0, total = 0, analyzed = 0 WHERE number = kind_number;
END $$;

-- Whether every kind's stored rows are those of this transaction, or with NULL of the time that is asked about.
CREATE OR REPLACE FUNCTION factstore.kinds_are_stored(as_of bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN (SELECT basis = fs.kinds_basis() AND NOT is_held_up FROM fs.kinds_defined) IS TRUE
       AND NOT EXISTS (SELECT FROM fs.kind_progress
                       WHERE tx <> (SELECT least(coalesce(as_of, factstore.horizon()), max(id)) FROM fs.tx));
END $$;

-- Called after a read of fs_stored. A table that replaced another since the snapshot would have seemed empty.
CREATE OR REPLACE FUNCTION factstore.require_same_kinds() RETURNS void
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM fs.kind_progress WHERE total > 0 AND to_regclass('fs.kind_' || number) IS NULL) THEN
        RAISE serialization_failure USING MESSAGE = 'A kind was made again after this read began. Try again.';
    END IF;
END $$;
