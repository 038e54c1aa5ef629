-- The log: who may write to it, the writer lock, and fs.append, which stores every change.

CREATE OR REPLACE FUNCTION fs.caller(OUT actor bigint, OUT kind fs.credential_kind)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    -- session_user, because neither SET ROLE nor a definer function changes it.
    SELECT l.actor, l.kind INTO actor, kind FROM fs.login l WHERE l.role = session_user;
    IF FOUND THEN
        RETURN;
    END IF;
    IF NOT pg_has_role(session_user, (SELECT datdba FROM pg_database WHERE datname = current_database()), 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = 'This login is not a credential of the store.';
    END IF;
    SELECT admin_actor, 'owner' INTO actor, kind FROM fs.store;
END $$;

CREATE OR REPLACE FUNCTION fs.authorize(allowed fs.credential_kind[], OUT actor bigint, OUT kind fs.credential_kind)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT l.actor, l.kind INTO actor, kind FROM fs.login l WHERE l.role = session_user AND l.kind = ANY (allowed);
    IF NOT FOUND THEN  -- the admin, or a refusal; the query above saves most writes this call
        SELECT * INTO actor, kind FROM fs.caller();
        IF kind <> ALL (allowed) THEN
            RAISE insufficient_privilege USING MESSAGE = format('A credential of kind %s may not do this.', kind);
        END IF;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION fs.require_fresh_snapshots() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    ignored text;  -- assigning a result is faster than PERFORM
BEGIN
    -- Under a stricter level, the statements after a lock would not see what its last holder wrote.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE invalid_transaction_state USING MESSAGE = 'Writing needs the READ COMMITTED isolation level.';
    END IF;
    -- Frees the lock if a client leaves its transaction open.
    ignored := set_config('idle_in_transaction_session_timeout', '30s', true);
END $$;

-- Takes the writer lock and returns the newest transaction. The lock is held until commit, so IDs follow commit order.
CREATE OR REPLACE FUNCTION fs.lock_for_writing() RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    ignored text := fs.require_fresh_snapshots();
    head    bigint;
BEGIN
    -- This mode conflicts with itself, and with none that a login can take without privileges.
    LOCK TABLE fs.writer_lock IN SHARE UPDATE EXCLUSIVE MODE;
    SELECT id INTO head FROM fs.tx ORDER BY id DESC LIMIT 1;
    RETURN coalesce(head, 0);
END $$;

CREATE OR REPLACE FUNCTION fs.refuse_old_snapshot() RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RAISE serialization_failure USING MESSAGE = 'The store was upgraded after this read began. Try again.';
END $$;

-- The log with a row for each fact. The LATERAL lets a join on tx use the index. The series makes the planner expect
-- a thousand facts in a block and not ten, so that it hashes the log and doesn't read it over and over.
CREATE OR REPLACE VIEW fs.log_entry AS
    SELECT f.e, b.tx, f.a, b.asserted, f.v_integer, f.v_time, f.v_decimal, f.v_string
    FROM fs.log_block b, LATERAL (
        SELECT unnest(b.e) AS e, unnest(b.a) AS a, unnest(b.v_integer) AS v_integer, unnest(b.v_time) AS v_time,
               unnest(b.v_decimal) AS v_decimal, unnest(b.v_string) AS v_string, generate_series(1, cardinality(b.a))
    ) f
    -- A snapshot from before the blocks were made would find the log empty.
    WHERE (SELECT CASE WHEN format >= 2 THEN true ELSE fs.refuse_old_snapshot() END FROM fs.store);

-- Whether a guarded attribute or entity has changed since the transaction `basis`, or anything was erased.
-- Reading a source again counts as a change to it.
CREATE OR REPLACE FUNCTION fs.guard_is_broken(basis bigint, idents text[], entities bigint[], with_refs boolean DEFAULT false)
RETURNS boolean LANGUAGE plpgsql STABLE SET work_mem = '256MB' AS $$
DECLARE
    watched integer[] := ARRAY(SELECT id FROM fs.attribute WHERE ident = ANY (idents) OR ident = 'fs/excised_entity');
BEGIN
    RETURN EXISTS (SELECT FROM fs.log_entry WHERE tx > basis AND (
        a = ANY (watched) OR e IN (SELECT unnest(entities))
        OR (with_refs AND fs.is_ref(a) AND v_integer IN (SELECT unnest(entities)))))
        OR EXISTS (SELECT FROM fs.reading WHERE tx > basis AND source IN (SELECT unnest(entities)));
END $$;

-- Stores changes in the log, in fs.live and fs.ended, and adds the transaction to fs.tx. Returns its time.
-- `retracts` may be false if no change is a retraction. With `stamps` false, a later call adds the transaction.
CREATE OR REPLACE FUNCTION fs.append(
    new_tx bigint, writer bigint, changes fs.change[], retracts boolean DEFAULT true, stamps boolean DEFAULT true
) RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    stamped timestamptz;
BEGIN
    -- Split in halves until each part fits in one block of the log.
    IF pg_column_size(changes) > 1048576 AND cardinality(changes) > 1 THEN
        PERFORM fs.append(new_tx, writer, changes[:cardinality(changes) / 2], retracts, false);
        RETURN fs.append(new_tx, writer, changes[cardinality(changes) / 2 + 1:], retracts, stamps);
    END IF;

    IF retracts THEN
        WITH gone AS (
            DELETE FROM fs.live
            WHERE ctid = ANY (ARRAY(SELECT (c).live_row FROM (SELECT unnest(changes) AS c) u WHERE (c).live_row IS NOT NULL))
            RETURNING *
        ), kept AS (
            INSERT INTO fs.ended (e, tx, ended, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)
            SELECT e, tx, new_tx, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref FROM gone
        )
        INSERT INTO fs.log_block (tx, asserted, e, a, v_string, v_decimal, v_integer, v_time)
        SELECT new_tx, false, array_agg(e), array_agg(a), array_agg(v_string), array_agg(v_decimal),
               array_agg(coalesce(v_ref, v_boolean::integer)), array_agg(coalesce(v_instant, v_date::timestamp AT TIME ZONE 'UTC'))
        FROM gone HAVING array_agg(e) IS NOT NULL;
    END IF;

    WITH added AS (
        INSERT INTO fs.live (e, tx, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)
        SELECT e, new_tx, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref
        FROM unnest(changes) WHERE live_row IS NULL
        RETURNING e, a, v_string, v_decimal, coalesce(v_ref, v_boolean::integer) AS v_integer,
                  coalesce(v_instant, v_date::timestamp AT TIME ZONE 'UTC') AS v_time
    ), logged AS (
        INSERT INTO fs.log_block (tx, asserted, e, a, v_string, v_decimal, v_integer, v_time)
        SELECT new_tx, true, array_agg(e), array_agg(a), array_agg(v_string), array_agg(v_decimal),
               array_agg(v_integer), array_agg(v_time)
        FROM added HAVING array_agg(e) IS NOT NULL
    )
    -- The time always rises, even if the clock steps back, so that an instant identifies one transaction.
    INSERT INTO fs.tx (id, actor, at)
    SELECT new_tx, writer, greatest(clock_timestamp(), (SELECT at FROM fs.tx ORDER BY at DESC LIMIT 1) + interval '1 microsecond')
    WHERE stamps RETURNING at INTO stamped;
    RETURN stamped;
END $$;

CREATE OR REPLACE FUNCTION fs.refuse_rewrite() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- An excise login can reach the log only through factstore.excise, which records what it did.
    IF TG_OP = 'DELETE' AND TG_TABLE_NAME <> 'tx'
       AND EXISTS (SELECT FROM fs.login WHERE role = session_user AND kind = 'excise') THEN
        RETURN NULL;
    END IF;
    RAISE insufficient_privilege USING
        MESSAGE = format('The log is append-only: %s on fs.%s is refused.', TG_OP, TG_TABLE_NAME),
        HINT = 'Retract the fact, or erase it with an excise credential.';
END $$;

CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON fs.log_block
    FOR EACH STATEMENT EXECUTE FUNCTION fs.refuse_rewrite();
CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON fs.tx
    FOR EACH STATEMENT EXECUTE FUNCTION fs.refuse_rewrite();
-- ALWAYS: session_replication_role doesn't switch them off.
ALTER TABLE fs.log_block ENABLE ALWAYS TRIGGER append_only;
ALTER TABLE fs.tx ENABLE ALWAYS TRIGGER append_only;
