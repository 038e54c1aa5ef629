-- Attributes, actors and checks: creating them, and telling clients what there is.

-- Adds rows and views for new attributes, and returns the facts that describe them. They take
-- the IDs after `last_id`. Near matches are the SDK's business: they are advice, not an invariant.
CREATE OR REPLACE FUNCTION fs.add_attributes(specs jsonb, writer bigint, last_id bigint) RETURNS fs.change[]
LANGUAGE plpgsql AS $$
DECLARE
    spec      jsonb;
    attribute fs.attribute;
    lowest    integer;
BEGIN
    FOR spec IN SELECT jsonb_array_elements(specs) LOOP
        IF (spec->>'ident' ~ '^[a-z0-9_]+/[a-z0-9_]+$' AND octet_length(spec->>'ident') <= 63
            AND spec->>'cardinality' IN ('one', 'many') AND spec->>'unique' IN ('none', 'identity')
            AND spec->>'writable_by' IN ('writer', 'owner')
            AND spec->>'doc' ~ '\S' AND length(spec->>'doc') <= 2000) IS NOT TRUE THEN
            RAISE invalid_parameter_value USING MESSAGE = format('This is not a valid attribute: %s', spec);
        END IF;
        last_id := last_id + 1;
        -- The next free number in its type's range: see 05_numbers.sql.
        lowest := 1000000 * array_position(enum_range(NULL::fs.value_type), (spec->>'type')::fs.value_type);
        INSERT INTO fs.attribute (id, e, ident, registrant, never_long, type, many, is_identity, owner_only)
        SELECT coalesce(max(id), lowest) + 1, last_id, spec->>'ident', writer, spec->>'unique' = 'identity',
               (spec->>'type')::fs.value_type, spec->>'cardinality' = 'many',
               spec->>'unique' = 'identity', spec->>'writable_by' = 'owner'
        FROM fs.attribute WHERE id BETWEEN lowest AND lowest + 999999
        RETURNING * INTO attribute;
        PERFORM fs.create_views(attribute);
    END LOOP;
    UPDATE fs.store SET revision = revision + 1;

    RETURN ARRAY(
        SELECT fs.assertion(t.e, 'fs/' || field, s->>field)
        FROM jsonb_array_elements(specs) s JOIN fs.attribute t ON t.ident = s->>'ident',
             unnest('{ident,type,cardinality,unique,doc,writable_by}'::text[]) field
        WHERE field <> 'writable_by' OR t.owner_only
        UNION ALL
        SELECT fs.assertion(pair.e, 'fs/distinct_from', NULL, pair.other) FROM (
            SELECT DISTINCT t.e, o.e AS other
            FROM jsonb_array_elements(specs) s JOIN fs.attribute t ON t.ident = s->>'ident',
                 jsonb_array_elements_text(s->'distinct_from') d JOIN fs.attribute o ON o.ident = d
        ) pair);
END $$;

CREATE OR REPLACE FUNCTION factstore.register(revision bigint, specs jsonb) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller record := fs.authorize('{writer,owner}');
    head   bigint;
    new_tx bigint;
BEGIN
    IF (jsonb_array_length(specs) BETWEEN 1 AND 2000) IS NOT TRUE THEN
        RAISE program_limit_exceeded USING MESSAGE = 'Register from 1 to 2,000 attributes in a call.';
    ELSIF EXISTS (SELECT FROM jsonb_array_elements(specs) s WHERE s->>'ident' LIKE 'fs/%') THEN
        RAISE insufficient_privilege USING MESSAGE = 'The namespace fs/ is reserved.';
    END IF;
    head := fs.lock_for_writing();
    IF register.revision <> (SELECT s.revision FROM fs.store s) THEN
        RETURN NULL;
    END IF;
    new_tx := head + jsonb_array_length(specs) + 1;
    PERFORM fs.append(new_tx, caller.actor, fs.add_attributes(specs, caller.actor, head));
    RETURN new_tx;
END $$;

-- The changes that put an attribute's values in NFC when it becomes an identity, since lookups are made in NFC.
CREATE OR REPLACE FUNCTION fs.restated_in_nfc(attribute integer) RETURNS fs.change[]
LANGUAGE sql STABLE AS $$
    WITH held AS (
        SELECT e, ctid AS live_row, v_string FROM fs.live
        WHERE a = attribute AND fs.is_short_string(a, v_string)
    )
    SELECT ARRAY(
        SELECT ROW(NULL, e, attribute, live_row, v_string, NULL, NULL, NULL, NULL, NULL)::fs.change FROM (
            SELECT e, live_row, v_string FROM held WHERE v_string IS NOT NFC NORMALIZED
            UNION ALL
            SELECT e, NULL, normalize(v_string, NFC) FROM held
            GROUP BY 1, 3 HAVING bool_and(v_string IS NOT NFC NORMALIZED)
        ) restated)
$$;

-- Copies changes about attributes into fs.attribute, and returns the further changes they need.
CREATE OR REPLACE FUNCTION fs.evolve_attributes(changes fs.change[]) RETURNS fs.change[]
LANGUAGE plpgsql AS $$
DECLARE
    change   record;
    restated fs.change[] := '{}';
BEGIN
    FOR change IN
        SELECT c.v_ref, t.ident, (SELECT id FROM fs.attribute WHERE e = c.e) AS subject
        FROM unnest(changes) c JOIN fs.attribute t ON t.id = c.a
        WHERE c.live_row IS NULL AND t.ident IN ('fs/cardinality', 'fs/unique', 'fs/replaced_by')
    LOOP
        UPDATE fs.attribute SET
            many = many OR change.ident = 'fs/cardinality',
            is_identity = is_identity OR change.ident = 'fs/unique',
            replaced_by = coalesce(change.v_ref, replaced_by)
        WHERE id = change.subject;
        IF change.ident = 'fs/unique' THEN
            restated := restated || fs.restated_in_nfc(change.subject);
        ELSIF change.ident = 'fs/cardinality' AND EXISTS (SELECT FROM fs.reading) THEN
            -- Values that outranked each other could now all hold, but widening must not bring them back unasked.
            PERFORM fs.postpone(fs.pairs_of(change.subject), NULL);
        END IF;
    END LOOP;
    UPDATE fs.store SET revision = revision + 1;
    RETURN restated;
END $$;

-- For the admin only, like everything in fs.
CREATE OR REPLACE FUNCTION fs.add_actor(name text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    head  bigint := fs.lock_for_writing();
    actor bigint := fs.actor_named(name);
BEGIN
    IF actor IS NULL THEN
        actor := head + 1;
        PERFORM fs.append(head + 2, admin_actor, ARRAY[fs.assertion(actor, 'fs/name', normalize(name, NFC))]) FROM fs.store;
    END IF;
    RETURN actor;
END $$;

-- Registers whichever of the kernel's own attributes the store lacks. In a new store this is the
-- first transaction, and also creates the actor that writes it.
CREATE OR REPLACE FUNCTION fs.add_kernel_attributes(specs jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    head    bigint := fs.lock_for_writing();
    is_new  boolean := head = 0;
    admin   bigint;
    changes fs.change[];
BEGIN
    specs := (SELECT jsonb_agg(s ORDER BY n) FROM jsonb_array_elements(specs) WITH ORDINALITY u (s, n)
              WHERE fs.number_of(s->>'ident') IS NULL);
    IF specs IS NULL THEN
        RETURN;
    END IF;
    IF is_new THEN
        head := 1;
        UPDATE fs.store SET admin_actor = 1;
    END IF;
    admin := (SELECT admin_actor FROM fs.store);
    changes := fs.add_attributes(specs, admin, head);
    IF is_new THEN
        changes := changes || fs.assertion(admin, 'fs/name', 'admin');
    END IF;
    PERFORM fs.append(head + jsonb_array_length(specs) + 1, admin, changes);
END $$;

-- One transaction by a pack's actor: its new attributes, and new values for the cardinality,
-- uniqueness or doc of those it has. `updates` is an array of {ident, field, value}.
-- The boolean attribute `switch` becomes true on each attribute in `switched`.
CREATE OR REPLACE FUNCTION fs.install_attributes(
    writer bigint, release text, specs jsonb, updates jsonb, switch text, switched text[]
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    head    bigint := fs.lock_for_writing();
    new_tx  bigint := head + jsonb_array_length(specs) + 1;
    changes fs.change[];
BEGIN
    changes := ARRAY(
        SELECT half
        FROM jsonb_to_recordset(updates) u (ident text, field text, value text)
        JOIN fs.attribute t ON t.ident = u.ident
        JOIN fs.live l ON l.e = t.e AND l.a = fs.number_of('fs/' || u.field),
        LATERAL (VALUES (ROW(NULL, l.e, l.a, l.ctid, l.v_string, NULL, NULL, NULL, NULL, NULL)::fs.change),
                        (fs.assertion(l.e, 'fs/' || u.field, u.value))) halves (half));
    changes := changes || fs.evolve_attributes(changes);
    changes := changes || fs.add_attributes(specs, writer, head);
    changes := changes || ARRAY(
        SELECT ROW(NULL, t.e, fs.number_of(switch), NULL, NULL, NULL, true, NULL, NULL, NULL)::fs.change
        FROM fs.attribute t
        WHERE t.ident = ANY (switched) AND NOT EXISTS (SELECT FROM fs.live WHERE e = t.e AND a = fs.number_of(switch)));
    PERFORM fs.append(new_tx, writer, changes || fs.assertion(new_tx, 'fs/installed', release));
    RETURN new_tx;
END $$;

-- Copies the roles that packs' manifests give attributes.
CREATE OR REPLACE FUNCTION fs.assign_roles() RETURNS void
LANGUAGE sql AS $$
    UPDATE fs.attribute t SET role = given.value FROM fs.pack p, jsonb_each_text(p.manifest->'roles') given
    WHERE t.ident = given.key AND t.role IS DISTINCT FROM given.value
$$;

CREATE OR REPLACE FUNCTION factstore.retire_check(check_name text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller record := fs.authorize('{owner}');
    new_tx bigint := fs.lock_for_writing() + 1;
BEGIN
    UPDATE fs.required_check SET retired = true WHERE name = check_name AND NOT retired;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    UPDATE fs.store SET revision = revision + 1;
    PERFORM fs.append(new_tx, caller.actor, ARRAY[fs.assertion(new_tx, 'fs/retired_check', check_name)]);
    RETURN new_tx;
END $$;

-- Every client calls this first, so its name and result must stay the same in every format.
CREATE OR REPLACE FUNCTION factstore.format() RETURNS integer
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$ SELECT format FROM fs.store $$;

CREATE OR REPLACE FUNCTION factstore.actor() RETURNS bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$ SELECT actor FROM fs.caller() $$;

-- Everything a client caches, or NULL if `revision` is still the store's.
CREATE OR REPLACE FUNCTION factstore.vocabulary(revision bigint) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (
        SELECT json_build_object(
            'revision', s.revision,
            'format', s.format,
            'attributes', (
                SELECT json_agg(json_build_object('number', t.id, 'e', t.e, 'moved_to', t.moved_to, 'facts', (
                    SELECT json_agg(json_build_array(
                        l.a, fs.as_text(l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant, l.v_ref)))
                    FROM fs.live l WHERE l.e = t.e)) ORDER BY t.e)
                FROM fs.attribute t),
            'packs', (SELECT coalesce(json_object_agg(name, manifest ORDER BY actor), '{}') FROM fs.pack),
            'checks', (SELECT coalesce(json_agg(c ORDER BY c.name), '[]') FROM fs.required_check c))
        FROM fs.store s WHERE s.revision IS DISTINCT FROM vocabulary.revision);
END $$;
