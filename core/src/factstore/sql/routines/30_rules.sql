-- The third step of fs.transact: checking a call's changes against the invariants. Each *_problems function returns
-- a JSON array of {"n": the fact's position, "code": ...}, or NULL. _writing/messages.py puts them into words.

-- Facts whose `was` differs from the current value.
CREATE OR REPLACE FUNCTION fs.was_problems(
    numbers integer[], types fs.value_type[], is_identity boolean[], ids bigint[],
    fact_entities integer[], fact_attributes integer[], was_facts integer[], was_values text[]
) RETURNS TABLE (problems jsonb) LANGUAGE sql STABLE AS $$
    SELECT jsonb_agg(jsonb_build_object('n', w.n, 'code', 'was', 'current',
                                        fs.as_text(l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant, l.v_ref)))
    FROM (SELECT n, v, fact_attributes[n] AS a_pos, ids[fact_entities[n]] AS e FROM unnest(was_facts, was_values) u (n, v)) w
    LEFT JOIN LATERAL (SELECT * FROM fs.live WHERE e = w.e AND a = numbers[a_pos] OFFSET 0) l ON true
    WHERE w.e <> 0 AND CASE
        WHEN w.v IS NULL THEN l.e IS NOT NULL
        WHEN types[a_pos] = 'ref' THEN l.v_ref IS DISTINCT FROM ids[w.v::integer] AND ids[w.v::integer] IS DISTINCT FROM 0
        ELSE (SELECT (l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant)
                     IS DISTINCT FROM (v.v_string, v.v_decimal, v.v_boolean, v.v_date, v.v_instant)
              FROM fs.typed(types[a_pos], is_identity[a_pos], w.v) v)
    END
$$;

-- Identity values that two entities in the call would share, or that another entity has.
CREATE OR REPLACE FUNCTION fs.identity_problems(changes fs.change[], identities integer[], fact_count integer)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        WITH asserted AS MATERIALIZED (
            SELECT c.*, count(*) OVER (PARTITION BY a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS uses
            FROM unnest(changes) c WHERE a = ANY (identities) AND live_row IS NULL
        )
        SELECT jsonb_agg(problem) FROM (
            SELECT jsonb_build_object('n', n, 'code', 'claimed_twice') FROM asserted WHERE uses > 1
            UNION ALL
            SELECT jsonb_build_object('n', c.n, 'code', 'taken', 'holder', h.e)
            FROM asserted c, LATERAL (
                SELECT e FROM fs.holder(c.a, c.v_string, c.v_decimal, c.v_boolean, c.v_date, c.v_instant, c.v_ref) OFFSET 0
            ) h
            -- The keys that lookups assert come after `fact_count`, and are already known to have no holder.
            WHERE (c.n <= fact_count OR c.n IS NULL) AND h.e IS NOT NULL
              -- A value may move from one entity to another within a call.
              AND (c.a, coalesce(c.v_string, fs.as_text(NULL, trim_scale(c.v_decimal), c.v_boolean, c.v_date, c.v_instant, c.v_ref)))
                  NOT IN (SELECT a, fs.as_text(v_string, trim_scale(v_decimal), v_boolean, v_date, v_instant, v_ref)
                          FROM unnest(changes) WHERE live_row IS NOT NULL AND a = ANY (identities))
        ) problems (problem));
END $$;

-- Changes to another actor's transaction, or to the identities of an entity that such a transaction cites.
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
            SELECT l.e FROM fs.live l WHERE l.a = r.id AND l.v_ref = entity AND fs.is_ref(l.a) OFFSET 0
        ) citing
        WHERE fs.is_ref(r.id) AND (SELECT t.actor <> writer FROM fs.tx t WHERE t.id = citing.e)
          AND citing.e NOT IN (SELECT factstore.voided()));
END $$;

-- Why an attribute's current values could not serve as identities, or NULL.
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
        -- A retraction is allowed only as part of a replacement, where the assertion is what gets checked.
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

-- Changes that the writer may not make to attributes that are the kernel's, owner-only or replaced.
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
