-- The first step of fs.transact: finding the entities that a call names, by their keys now or by keys they have lost.

-- The ID of each entity of a call, in order. It is NULL for one to create, and 0 for one that should exist and doesn't.
CREATE OR REPLACE FUNCTION fs.find_entities(
    head bigint, numbers integer[], types fs.value_type[], is_identity boolean[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[]
) RETURNS TABLE (e bigint) LANGUAGE sql STABLE AS $$
    SELECT coalesce(CASE
        WHEN u.kind = 'i' THEN CASE WHEN u.key::bigint BETWEEN 1 AND head THEN u.key::bigint END
        WHEN u.kind NOT IN ('l', 'c') THEN NULL
        WHEN is_identity[a_pos] IS NOT TRUE THEN fs.refuse_value('ref')::bigint
        WHEN types[a_pos] = 'string' THEN (
            SELECT l.e FROM fs.live l
            WHERE l.a = numbers[a_pos] AND l.v_string = fs.identity_string(u.key) AND fs.is_short_string(l.a, l.v_string))
        ELSE fs.non_string_lookup(numbers[a_pos], types[a_pos], u.key)
    END, CASE WHEN u.kind IN ('t', 'c') THEN NULL ELSE 0 END)
    FROM (SELECT unnest(entity_kinds) AS kind, unnest(entity_attributes) AS a_pos, unnest(entity_keys) AS key) u
$$;

-- The same as an array, by one pass over each key attribute's index. It is NULL unless all are lookups by strings.
CREATE OR REPLACE FUNCTION fs.find_in_one_pass(
    numbers integer[], types fs.value_type[], is_identity boolean[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[]
) RETURNS bigint[] LANGUAGE plpgsql STABLE SET enable_nestloop = off SET enable_mergejoin = off AS $$
DECLARE
    string_keys integer[] := ARRAY(SELECT a_pos FROM generate_subscripts(numbers, 1) a_pos WHERE types[a_pos] = 'string' AND is_identity[a_pos]);
BEGIN
    IF NOT (entity_kinds <@ '{l,c}' AND entity_attributes <@ string_keys) THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY(
        WITH wanted AS MATERIALIZED (
            SELECT generate_series(1, cardinality(entity_keys)) AS e_pos, unnest(entity_attributes) AS a_pos,
                   unnest(ARRAY(SELECT fs.identity_string(key) FROM (SELECT unnest(entity_keys) AS key) u)) AS key
        )
        SELECT coalesce(found.e, CASE WHEN entity_kinds[e_pos] <> 'c' THEN 0 END) FROM wanted LEFT JOIN (
            SELECT a_pos, l.* FROM (SELECT a_pos, array_agg(key) AS keys FROM wanted GROUP BY a_pos) g, LATERAL (
                SELECT e, v_string AS key FROM fs.live
                WHERE a = numbers[a_pos] AND v_string = ANY (keys) AND fs.is_short_string(a, v_string) OFFSET 0) l
        ) found USING (a_pos, key) ORDER BY e_pos);
END $$;

-- Parallel to `ids`: for each lookup that would create an entity, the former holder of its key to use instead, or NULL.
CREATE OR REPLACE FUNCTION fs.find_former_holders(
    ids bigint[], numbers integer[], types fs.value_type[], identities integer[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[], is_sourced boolean, source bigint
) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- Most attributes have never had a key retracted or outranked, and need no search.
    searched integer[] := ARRAY(SELECT number FROM unnest(identities) number WHERE NOT fs.is_string(number) OR (
        SELECT true FROM fs.ended WHERE a = number AND fs.is_short_string(a, v_string)
        UNION ALL SELECT true FROM fs.claim WHERE a = number AND fs.is_short_string(a, v_string) LIMIT 1));
BEGIN
    IF searched = '{}' THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY(
        SELECT CASE WHEN u.e IS NULL AND u.kind = 'c' AND numbers[a_pos] = ANY (searched) THEN (
            SELECT f.e FROM fs.former_holders(numbers[a_pos], types[a_pos], u.key) f (e)
            WHERE fs.takes_key_back(f.e, numbers[a_pos], is_sourced, source) LIMIT 1) END
        FROM (SELECT unnest(ids) AS e, unnest(entity_kinds) AS kind, unnest(entity_attributes) AS a_pos,
                     unnest(entity_keys) AS key) u);
END $$;

-- The entities that have had this identity value or a claim of it, newest first.
CREATE OR REPLACE FUNCTION fs.former_holders(attribute integer, type fs.value_type, key text) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
    SELECT e FROM (
        SELECT e FROM fs.ended WHERE type = 'string'
            AND a = attribute AND v_string = fs.identity_string(key) AND fs.is_short_string(a, v_string)
        UNION SELECT e FROM fs.claim WHERE type = 'string'
            AND a = attribute AND v_string = fs.identity_string(key) AND fs.is_short_string(a, v_string)
        UNION SELECT fs.non_string_former_holders(attribute, type, key) WHERE type <> 'string'
    ) former
    ORDER BY e DESC
$$;

CREATE OR REPLACE FUNCTION fs.non_string_former_holders(attribute integer, type fs.value_type, key text) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    v record := (SELECT t FROM fs.from_text(attribute, key) t);
BEGIN
    RETURN QUERY SELECT e FROM (
        SELECT e, a, v_decimal, v_boolean, v_date, v_instant, v_ref FROM fs.ended
        UNION ALL SELECT e, a, v_decimal, v_boolean, v_date, v_instant, v_ref FROM fs.claim
    ) held
    WHERE a = attribute AND CASE type
        WHEN 'decimal' THEN v_decimal = v.v_decimal WHEN 'boolean' THEN v_boolean = v.v_boolean
        WHEN 'date' THEN v_instant IS NULL AND v_date = v.v_date
        WHEN 'instant' THEN v_instant = v.v_instant ELSE v_ref = v.v_ref END;
END $$;

-- Whether a lookup that finds nothing should give its key back to this former holder. An entity that an export dropped,
-- or whose load was reverted, keeps its claims, and creating a second entity would split them. The three cases:
--   - It has another key now: only if this `source` has named it by this attribute before.
--   - It lost the key to a ranking or a revert: if the call has a source, or a source once claimed the key.
--   - The key was retracted directly: only if the call has a source and the entity has no values.
CREATE OR REPLACE FUNCTION fs.takes_key_back(entity bigint, attribute integer, is_sourced boolean,
                                             source bigint DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    lost_in      bigint := (SELECT max(ended) FROM fs.ended WHERE e = entity AND a = attribute);
    confirmed_in bigint[] := ARRAY(SELECT tx FROM fs.confirmed WHERE bucket = fs.bucket_of(entity)
                                      AND members & fs.bit_of(entity) <> 0 AND attribute = ANY (a));
BEGIN
    IF EXISTS (SELECT FROM fs.live l WHERE l.e = entity AND (SELECT is_identity FROM fs.attribute WHERE id = l.a)) THEN
        RETURN EXISTS (SELECT FROM fs.reading r WHERE r.source = takes_key_back.source AND r.tx = ANY (confirmed_in)
                         AND r.tx <> ALL (fs.void(fs.infinite_tx())))
           AND EXISTS (SELECT FROM fs.live WHERE e = entity AND a = attribute);
    ELSIF lost_in IS NULL OR lost_in = ANY (confirmed_in)
       OR EXISTS (SELECT FROM fs.live WHERE e = lost_in AND a = fs.number_of('fs/reverts')) THEN
        RETURN is_sourced OR confirmed_in <> '{}' OR EXISTS (SELECT FROM fs.claim WHERE e = entity AND a = attribute);
    END IF;
    RETURN is_sourced AND NOT EXISTS (SELECT FROM fs.live WHERE e = entity);
END $$;
