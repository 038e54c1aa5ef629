-- What a set of changes may not do. Each function returns a JSON array of problems, or NULL.
-- A problem is {"n": place in the call, "code": ..., ...}; the SDK puts it into words.

CREATE OR REPLACE FUNCTION fs.identity_problems(changes fs.change[], identities integer[], stated integer)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        WITH claim AS MATERIALIZED (
            SELECT c.*, count(*) OVER (PARTITION BY a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS claims
            FROM unnest(changes) c WHERE a = ANY (identities) AND live_row IS NULL
        )
        SELECT jsonb_agg(problem) FROM (
            SELECT jsonb_build_object('n', n, 'code', 'claimed_twice') FROM claim WHERE claims > 1
            UNION ALL
            SELECT jsonb_build_object('n', c.n, 'code', 'taken', 'holder', h.e)
            FROM claim c, LATERAL (
                SELECT e FROM fs.holder(c.a, c.v_string, c.v_decimal, c.v_boolean, c.v_date, c.v_instant, c.v_ref) OFFSET 0
            ) h
            -- Past `stated` come the keys of lookups, which are already known to have no holder.
            WHERE (c.n <= stated OR c.n IS NULL) AND h.e IS NOT NULL
              -- A value may move from one entity to another within a call.
              AND (c.a, coalesce(c.v_string, fs.as_text(NULL, trim_scale(c.v_decimal), c.v_boolean, c.v_date, c.v_instant, c.v_ref)))
                  NOT IN (SELECT a, fs.as_text(v_string, trim_scale(v_decimal), v_boolean, v_date, v_instant, v_ref)
                          FROM unnest(changes) WHERE live_row IS NOT NULL AND a = ANY (identities))
        ) problems (problem));
END $$;

-- Other actors' transactions are sealed, and so are the identities of what they cite.
CREATE OR REPLACE FUNCTION fs.seal_problems(
    changes fs.change[], identities integer[], head bigint, writer bigint, is_owner boolean
) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_agg(jsonb_build_object('n', c.n, 'code', c.code, 'e', c.e, 'a', c.a)) FROM (
            SELECT c.n, c.e, c.a, CASE
                WHEN (SELECT t.actor <> writer FROM fs.tx t WHERE t.id = c.e) THEN 'sealed'
                WHEN c.live_row IS NOT NULL AND NOT is_owner AND c.a = ANY (identities)
                 AND fs.is_cited_by_another(c.e, writer) THEN 'cited'
            END AS code
            FROM unnest(changes) c WHERE c.e <= head OFFSET 0
        ) c WHERE c.code IS NOT NULL);
END $$;

CREATE OR REPLACE FUNCTION fs.is_cited_by_another(entity bigint, writer bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM fs.attribute r, LATERAL (
            SELECT l.e FROM fs.live l WHERE l.a = r.id AND l.v_ref = entity AND l.a >= 6000000 OFFSET 0
        ) citing
        WHERE r.id >= 6000000 AND (SELECT t.actor <> writer FROM fs.tx t WHERE t.id = citing.e)
          AND citing.e NOT IN (SELECT factstore.voided()));
END $$;

-- Whether an attribute's values, as they are, could serve as identities.
CREATE OR REPLACE FUNCTION fs.identity_obstacle(attribute fs.attribute) RETURNS text
LANGUAGE plpgsql STABLE SET enable_seqscan = on SET enable_bitmapscan = on SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    IF EXISTS (SELECT FROM fs.live WHERE a = attribute.id AND (fs.is_short(v_string) OR fs.is_long(v_string))
                 AND NOT fs.is_usable_identity(normalize(v_string, NFC))) THEN
        RETURN 'unusable_identity';
    END IF;
    IF EXISTS (SELECT FROM fs.live WHERE a = attribute.id
                 AND (attribute.type <> 'string' OR fs.is_short(v_string) OR fs.is_long(v_string))
               GROUP BY normalize(v_string, NFC), v_decimal, v_boolean, v_date, v_instant, v_ref
               HAVING min(e) <> max(e)) THEN
        RETURN 'values_collide';
    END IF;
    RETURN NULL;
END $$;

-- Why this change to one of the kernel's own attributes is refused, or NULL.
CREATE OR REPLACE FUNCTION fs.kernel_objection(
    change fs.change, ident text, changes fs.change[], writer bigint, is_owner boolean
) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    subject fs.attribute := (SELECT t FROM fs.attribute t WHERE t.e = change.e);
    target  fs.attribute := (SELECT t FROM fs.attribute t WHERE t.e = change.v_ref);
BEGIN
    IF ident NOT IN ('fs/name', 'fs/doc', 'fs/cardinality', 'fs/unique', 'fs/replaced_by', 'fs/distinct_from') THEN
        RETURN 'kernel_only';
    ELSIF change.live_row IS NOT NULL THEN
        -- A retraction is fine as half of a replacement, whose other half is judged.
        RETURN CASE WHEN ident = 'fs/distinct_from' OR NOT EXISTS (
            SELECT FROM unnest(changes) c WHERE c.e = change.e AND c.a = change.a AND c.live_row IS NULL
        ) THEN 'one_way' END;
    ELSIF ident = 'fs/name' THEN
        RETURN CASE
            WHEN NOT EXISTS (SELECT FROM fs.live WHERE e = change.e AND a = change.a) THEN 'not_an_actor'
            WHEN NOT is_owner THEN 'owner_only'
        END;
    END IF;

    RETURN CASE
        WHEN subject.id IS NULL THEN 'not_an_attribute'
        WHEN subject.ident LIKE 'fs/%' THEN 'kernel_only'
        WHEN subject.registrant <> writer AND NOT is_owner THEN 'not_registrant'
        WHEN ident = 'fs/doc' THEN CASE WHEN change.v_string !~ '\S' OR length(change.v_string) > 2000 THEN 'bad_doc' END
        WHEN ident = 'fs/cardinality' THEN CASE WHEN change.v_string <> 'many' THEN 'one_way' END
        WHEN ident = 'fs/unique' THEN CASE
            WHEN change.v_string <> 'identity' THEN 'one_way'
            WHEN EXISTS (SELECT FROM unnest(changes) c WHERE c.a = subject.id) THEN 'changed_while_used'
            ELSE fs.identity_obstacle(subject) END
        WHEN target.id IS NULL OR target.id = subject.id THEN 'bad_target'
        -- Pointing only at attributes still in use rules out cycles.
        WHEN ident = 'fs/replaced_by' AND (
            target.ident LIKE 'fs/%' OR target.replaced_by IS NOT NULL
            OR EXISTS (SELECT FROM unnest(changes) c WHERE c.e = target.e AND c.a = change.a)) THEN 'bad_target'
    END;
END $$;

CREATE OR REPLACE FUNCTION fs.restriction_problems(
    changes fs.change[], restricted integer[], writer bigint, is_owner boolean, new_tx bigint
) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_agg(jsonb_build_object('n', c.n, 'code', c.code, 'e', c.e, 'a', c.a)) FROM (
            SELECT c.n, c.e, c.a, CASE
                WHEN t.ident = 'fs/reverts' AND c.e = new_tx THEN fs.revert_objection(c.v_ref, writer, is_owner)
                WHEN t.ident LIKE 'fs/%' THEN fs.kernel_objection(c, t.ident, changes, writer, is_owner)
                WHEN t.owner_only AND NOT is_owner THEN 'owner_only'
                WHEN t.replaced_by IS NOT NULL AND c.live_row IS NULL THEN 'replaced'
            END AS code
            FROM unnest(changes) c, LATERAL (SELECT * FROM fs.attribute WHERE id = c.a OFFSET 0) t
            WHERE c.a = ANY (restricted) OFFSET 0
        ) c WHERE c.code IS NOT NULL);
END $$;

-- Lookups are made in NFC, so an attribute that becomes an identity has its values restated in it.
CREATE OR REPLACE FUNCTION fs.restated_in_nfc(attribute integer) RETURNS fs.change[]
LANGUAGE sql STABLE AS $$
    WITH held AS (
        SELECT e, ctid AS live_row, v_string FROM fs.live
        WHERE a = attribute AND a < 2000000 AND fs.is_short(v_string)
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
