-- Values: converting them from text and back, and finding the entity that has an identity value.
-- The SQL functions here have no SET clause, so that the planner can inline them.

CREATE OR REPLACE FUNCTION fs.refuse_value(type fs.value_type) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = format('A value is not a valid %s.', type);
END $$;

CREATE OR REPLACE FUNCTION fs.is_usable_identity(v text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT length(v) <= 512
       AND (ascii(v) BETWEEN 33 AND 126
            OR v !~ '^[\s\u001c-\u001f\u0085\u00a0\u1680\u2000-\u200f\u2028\u2029\u202f\u205f\u2060\u3000\ufeff]*$')
$$;

CREATE OR REPLACE FUNCTION fs.normalized_identity(v text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN fs.is_usable_identity(normalize(v, NFC)) THEN normalize(v, NFC) ELSE fs.refuse_value('string') END;
END $$;

-- An identity string in NFC, or an error if it is blank or too long. Short, visible ASCII is returned as it is.
CREATE OR REPLACE FUNCTION fs.identity_string(v text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN octet_length(v) <= 512 AND octet_length(v) = length(v) AND ascii(v) BETWEEN 33 AND 126 THEN v
                ELSE fs.normalized_identity(v) END
$$;

-- Parses a value into the column for its type. It is stricter than Postgres's casts, which accept NaN, 'today' and no zone.
CREATE OR REPLACE FUNCTION fs.typed(type fs.value_type, is_identity boolean, v text)
RETURNS TABLE (v_string text, v_decimal numeric, v_boolean boolean, v_date date, v_instant timestamptz)
LANGUAGE sql STABLE AS $$
    SELECT
        CASE WHEN type = 'string' THEN CASE
            WHEN is_identity THEN fs.identity_string(v)
            WHEN octet_length(v) <= 1048576 THEN v
            ELSE fs.refuse_value(type) END END,
        CASE WHEN type = 'decimal' THEN CASE
            WHEN abs(v::numeric) < 1e100 AND scale(v::numeric) <= 100 THEN v
            ELSE fs.refuse_value(type) END::numeric END,
        CASE WHEN type = 'boolean' THEN CASE
            WHEN v IN ('true', 'false') THEN v ELSE fs.refuse_value(type) END::boolean END,
        CASE WHEN type = 'date' THEN CASE
            WHEN translate(v, '123456789', '000000000') = '0000-00-00' THEN v
            ELSE fs.refuse_value(type) END::date END,
        CASE WHEN type = 'instant' THEN CASE
            WHEN v LIKE '____-__-__T%+00:00'
             AND v::timestamptz <@ tstzrange '[0001-01-01 00:00+00, 10000-01-01 00:00+00)' THEN v
            ELSE fs.refuse_value(type) END::timestamptz END
$$;

CREATE OR REPLACE FUNCTION fs.as_text(
    v_string text, v_decimal numeric, v_boolean boolean, v_date date, v_instant timestamptz, v_ref bigint
) RETURNS text LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce(v_string, v_ref::text, v_decimal::text, v_boolean::text, v_date::text, v_instant::text)
$$;

-- The entities that had an identity value as of a transaction. Only the branch for its type runs.
CREATE OR REPLACE FUNCTION fs.holders(
    attribute integer, a_string text, a_decimal numeric, a_boolean boolean, a_date date,
    an_instant timestamptz, a_ref bigint, as_of bigint
) RETURNS TABLE (e bigint) LANGUAGE sql STABLE AS $$
    SELECT s.e FROM (
        SELECT e, tx, ended FROM fs.span WHERE a_string IS NOT NULL
            AND a = attribute AND v_string = a_string AND fs.is_short_string(a, v_string)
        UNION ALL SELECT e, tx, ended FROM fs.span WHERE a_decimal IS NOT NULL
            AND a = attribute AND v_decimal = a_decimal AND fs.is_decimal(a)
        UNION ALL SELECT e, tx, ended FROM fs.span WHERE a_boolean IS NOT NULL
            AND a = attribute AND v_instant IS NULL AND v_date IS NULL AND v_boolean = a_boolean AND fs.is_boolean(a)
        UNION ALL SELECT e, tx, ended FROM fs.span WHERE a_date IS NOT NULL
            AND a = attribute AND v_instant IS NULL AND v_date = a_date AND fs.is_date(a)
        UNION ALL SELECT e, tx, ended FROM fs.span WHERE an_instant IS NOT NULL
            AND a = attribute AND v_instant = an_instant AND fs.is_instant(a)
        UNION ALL SELECT e, tx, ended FROM fs.span WHERE a_ref IS NOT NULL
            AND a = attribute AND v_ref = a_ref AND fs.is_ref(a)
    ) s
    WHERE s.tx <= as_of AND (s.ended IS NULL OR s.ended > as_of)
$$;

-- fs.holder for the other types. They are rare, and in a separate function their five index scans cost nothing to set up.
CREATE OR REPLACE FUNCTION fs.non_string_holder(
    attribute integer, a_decimal numeric, a_boolean boolean, a_date date, an_instant timestamptz, a_ref bigint
) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT e FROM fs.holders(
        attribute, NULL, a_decimal, a_boolean, a_date, an_instant, a_ref, fs.infinite_tx()));
END $$;

CREATE OR REPLACE FUNCTION fs.non_string_lookup(attribute integer, type fs.value_type, key text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT fs.non_string_holder(attribute, v.v_decimal, v.v_boolean, v.v_date, v.v_instant,
                                  CASE WHEN type = 'ref' THEN key::bigint END)
            FROM fs.typed(type, true, key) v);
END $$;

-- One row: the entity that has this identity value now, or NULL.
CREATE OR REPLACE FUNCTION fs.holder(
    attribute integer, a_string text, a_decimal numeric, a_boolean boolean, a_date date,
    an_instant timestamptz, a_ref bigint
) RETURNS TABLE (e bigint) LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN a_string IS NULL THEN fs.non_string_holder(attribute, a_decimal, a_boolean, a_date, an_instant, a_ref)
        ELSE (SELECT l.e FROM fs.live l
              WHERE l.a = attribute AND l.v_string = a_string AND fs.is_short_string(l.a, l.v_string))
    END
$$;

CREATE OR REPLACE FUNCTION fs.number_of(name text) RETURNS integer
LANGUAGE sql STABLE AS $$ SELECT id FROM fs.attribute WHERE ident = name $$;

-- The assertion of one of the kernel's own attributes, which are all strings or refs.
CREATE OR REPLACE FUNCTION fs.assertion(entity bigint, ident text, a_string text, a_ref bigint DEFAULT NULL)
RETURNS fs.change LANGUAGE sql STABLE AS $$
    SELECT ROW(NULL, entity, fs.number_of(ident), NULL, a_string, NULL, NULL, NULL, NULL, a_ref)::fs.change
$$;

CREATE OR REPLACE FUNCTION fs.actor_named(name text) RETURNS bigint
LANGUAGE sql STABLE AS $$
    SELECT e FROM fs.holder(fs.number_of('fs/name'), normalize(name, NFC), NULL, NULL, NULL, NULL, NULL)
$$;
