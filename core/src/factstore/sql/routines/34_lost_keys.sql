-- Finding the entity that a key once belonged to.

-- The entities that have had this identity value or a claim of it, newest first.
CREATE OR REPLACE FUNCTION fs.former_holders(attribute integer, type fs.value_type, key text) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
    SELECT e FROM (
        SELECT e FROM fs.ended WHERE type = 'string'
            AND a = attribute AND v_string = fs.identity_string(key) AND a < 2000000 AND fs.is_short(v_string)
        UNION SELECT e FROM fs.claim WHERE type = 'string'
            AND a = attribute AND v_string = fs.identity_string(key) AND a < 2000000 AND fs.is_short(v_string)
        UNION SELECT fs.rare_former_holders(attribute, type, key) WHERE type <> 'string'
    ) former
    ORDER BY e DESC
$$;

CREATE OR REPLACE FUNCTION fs.rare_former_holders(attribute integer, type fs.value_type, key text) RETURNS SETOF bigint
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

-- Whether a lookup that finds nothing means this former holder of its key. A part that one export lacks, or an
-- order whose load was reverted, keeps its claims, and a second entity would split them. A plain write takes up
-- only what a source once named. A key that was retracted directly comes back only for a source, and to an
-- empty entity. An entity that has another key now is meant only by a `source` that has named it so before.
CREATE OR REPLACE FUNCTION fs.takes_key_back(entity bigint, attribute integer, is_sourced boolean,
                                             source bigint DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    lost_in  bigint := (SELECT max(ended) FROM fs.ended WHERE e = entity AND a = attribute);
    entered  bigint[] := ARRAY(SELECT tx FROM fs.confirmed WHERE bucket = fs.bucket_of(entity)
                                 AND members & fs.bit_of(entity) <> 0 AND attribute = ANY (a));
BEGIN
    IF EXISTS (SELECT FROM fs.live l WHERE l.e = entity AND (SELECT is_identity FROM fs.attribute WHERE id = l.a)) THEN
        RETURN EXISTS (SELECT FROM fs.reading r WHERE r.source = takes_key_back.source AND r.tx = ANY (entered)
                         AND r.tx <> ALL (fs.void(9223372036854775807)))
           AND EXISTS (SELECT FROM fs.live WHERE e = entity AND a = attribute);
    ELSIF lost_in IS NULL OR lost_in = ANY (entered)
       OR EXISTS (SELECT FROM fs.live WHERE e = lost_in AND a = fs.number_of('fs/reverts')) THEN
        RETURN is_sourced OR entered <> '{}' OR EXISTS (SELECT FROM fs.claim WHERE e = entity AND a = attribute);
    END IF;
    RETURN is_sourced AND NOT EXISTS (SELECT FROM fs.live WHERE e = entity);
END $$;
