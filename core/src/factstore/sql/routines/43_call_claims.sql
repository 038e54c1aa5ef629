-- Turning a call that has a source, or withdraws claims, into claims, and checking those.

-- The fact_asserts of such a call: true for a plain assertion, false for a plain retraction, and NULL for the rest.
-- It raises an error if the call's arguments are inconsistent.
CREATE OR REPLACE FUNCTION fs.plain_ops(sourcing fs.sourcing, fact_values text[], entities integer) RETURNS boolean[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    times tstzrange := '[0001-01-01 00:00+00, 10000-01-01 00:00+00)';
    ops   boolean[];
    fits  boolean;
BEGIN
    SELECT coalesce(array_agg(CASE WHEN valid_from IS NULL
                                   THEN CASE kind WHEN 'stated' THEN true WHEN 'retracted' THEN false END END), '{}'),
           bool_and(coalesce(CASE
               WHEN kind IN ('blank', 'parts') THEN v IS NULL AND valid_from IS NULL AND sourcing.series IS NOT NULL
               WHEN kind = 'withdrawn' THEN v IS NOT NULL AND withdraws BETWEEN 1 AND entities
               ELSE kind IN ('stated', 'retracted') AND v IS NOT NULL END, false) AND (times @> valid_from) IS NOT FALSE)
    INTO ops, fits
    FROM (SELECT unnest(sourcing.kinds) AS kind, unnest(fact_values) AS v, unnest(sourcing.valid_from) AS valid_from,
                 unnest(sourcing.withdraws) AS withdraws) u;
    IF fits IS FALSE OR NOT times @> sourcing.issued_at
       OR sourcing.source_pos NOT BETWEEN 1 AND entities OR length(sourcing.series) > 512 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'The source or the claims of a call are not valid.';
    END IF;
    RETURN ops;
END $$;

-- The text that fs.as_text gives for a value that fs.typed has accepted.
CREATE OR REPLACE FUNCTION fs.stored_text(type fs.value_type, is_identity boolean, v text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN v IS NULL THEN NULL WHEN type = 'string' AND is_identity THEN fs.identity_string(v)
                WHEN type = 'decimal' THEN v::numeric::text WHEN type = 'instant' THEN v::timestamptz::text
                WHEN type = 'ref' THEN v::bigint::text ELSE v END
$$;

-- Whether an attribute's values are never a source's claims, but always direct writes.
CREATE OR REPLACE FUNCTION fs.is_always_direct(attribute fs.attribute) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT attribute.ident LIKE 'fs/%'
        OR coalesce(attribute.role IN ('evidence', 'issued_at', 'description', 'bookkeeping'), false)
$$;

-- Whether an entity is a transaction, an attribute, an actor or the record of an excision.
CREATE OR REPLACE FUNCTION fs.is_kernel_entity(entity bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM fs.tx WHERE id = entity)
        OR EXISTS (SELECT FROM fs.live l
                   WHERE l.e = entity AND (SELECT ident LIKE 'fs/%' FROM fs.attribute WHERE id = l.a));
END $$;

-- A call's facts as claims, plus a `named` claim of each entity's key: its lookup's, or else its oldest.
-- Facts about the source itself, transactions and attributes are direct.
CREATE OR REPLACE FUNCTION fs.call_claims(
    new_tx bigint, fact_count integer, numbers integer[], types fs.value_type[], is_identity boolean[], ids bigint[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[],
    fact_entities integer[], fact_attributes integer[], fact_values text[], sourcing fs.sourcing
) RETURNS fs.made_claim[] LANGUAGE plpgsql STABLE SET enable_nestloop = off SET enable_mergejoin = off AS $$
DECLARE
    source          bigint := ids[sourcing.source_pos];
    direct          boolean[];  -- these two run parallel to numbers
    is_many         boolean[];
    direct_entities bigint[];
    claims          fs.made_claim[];
BEGIN
    SELECT array_agg(t.is_direct), array_agg(t.many) INTO direct, is_many FROM (SELECT unnest(numbers) AS number) u,
         LATERAL (SELECT fs.is_always_direct(t) AS is_direct, many FROM fs.attribute t WHERE id = u.number OFFSET 0) t;
    direct_entities := ARRAY[new_tx, coalesce(source, 0)] || ARRAY(
        SELECT e FROM unnest(ids, entity_kinds) u (e, kind) WHERE kind IN ('i', 'l')
          AND (SELECT true FROM fs.tx WHERE id = u.e UNION ALL SELECT true FROM fs.attribute t WHERE t.e = u.e LIMIT 1));

    claims := ARRAY(
        SELECT ROW(ids[e_pos], numbers[a_pos], new_tx, kind,
                   kind <> 'withdrawn' AND (source IS NULL OR direct[a_pos] OR ids[e_pos] IN (SELECT unnest(direct_entities))),
                   CASE WHEN types[a_pos] = 'ref'
                        THEN CASE WHEN v IS NOT NULL THEN coalesce(ids[v::integer]::text, fs.refuse_value('ref')) END
                        WHEN kind = 'withdrawn' OR valid_from IS NOT NULL THEN (  -- nothing has checked these yet
                            SELECT fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, NULL)
                            FROM fs.typed(types[a_pos], is_identity[a_pos], v))
                        ELSE fs.stored_text(types[a_pos], is_identity[a_pos], v) END,
                   valid_from, ids[withdraws], NULL, NULL, n)::fs.made_claim
        FROM (SELECT generate_series(1, fact_count) AS n, unnest(fact_entities[:fact_count]) AS e_pos,
                     unnest(fact_attributes[:fact_count]) AS a_pos, unnest(fact_values[:fact_count]) AS v,
                     unnest(sourcing.kinds) AS kind, unnest(sourcing.valid_from) AS valid_from,
                     unnest(sourcing.withdraws) AS withdraws) u);
    IF source IS NULL THEN
        RETURN claims;
    END IF;

    RETURN claims || ARRAY(
        WITH keyed AS MATERIALIZED (
            SELECT e, a, v FROM unnest(claims) WHERE kind IN ('stated', 'retracted') AND valid_from IS NULL
              AND a = ANY (ARRAY(SELECT number FROM unnest(numbers, is_identity) u (number, is_key) WHERE is_key))
        ), entity AS MATERIALIZED (
            SELECT * FROM (SELECT generate_series(1, cardinality(ids)) AS e_pos, unnest(ids) AS e,
                                  unnest(entity_kinds) AS kind,
                                  unnest(entity_attributes) AS a_pos, unnest(entity_keys) AS key) u
            WHERE e NOT IN (SELECT unnest(direct_entities))
        )
        SELECT ROW(e, a, new_tx, 'named', false, v, NULL, NULL, NULL, NULL, fact_count + e_pos)::fs.made_claim FROM (
            SELECT e_pos, e, numbers[a_pos] AS a, is_many[a_pos] AS many, fs.stored_text(types[a_pos], true, key) AS v
            FROM entity WHERE kind IN ('l', 'c') AND NOT direct[a_pos]
            UNION ALL
            SELECT e_pos, e, oldest.a, false, oldest.v
            FROM (SELECT * FROM entity
                  WHERE kind = 'i'
                    AND e NOT IN (SELECT e FROM keyed UNION ALL SELECT e FROM entity WHERE kind IN ('l', 'c'))) x,
            LATERAL (
                SELECT l.a, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v FROM fs.live l
                WHERE l.e = x.e AND (SELECT t.is_identity AND NOT fs.is_always_direct(t) FROM fs.attribute t WHERE id = l.a)
                ORDER BY l.tx, l.a LIMIT 1
            ) oldest
        ) naming
        WHERE NOT EXISTS (SELECT FROM keyed k WHERE k.e = naming.e AND k.a = naming.a
                            AND (NOT naming.many OR fs.comparable(k.a, k.v) = fs.comparable(k.a, naming.v))));
END $$;

-- The problems with a call's claims, whether or not they would win.
CREATE OR REPLACE FUNCTION fs.claim_problems(
    claims fs.made_claim[], identities integer[], restricted integer[], is_owner boolean
) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    post_dated fs.made_claim[] := ARRAY(SELECT c FROM unnest(claims) c WHERE valid_from IS NOT NULL AND kind = 'stated');
BEGIN
    RETURN coalesce((
        SELECT jsonb_agg(jsonb_build_object('n', n, 'code', code)) FROM (
            SELECT n, CASE
                WHEN is_direct THEN CASE WHEN kind IN ('blank', 'parts') OR valid_from IS NOT NULL THEN 'not_a_claim' END
                WHEN kind <> 'named' AND a = ANY (restricted) THEN (
                    SELECT CASE WHEN owner_only AND NOT is_owner THEN 'owner_only'
                                WHEN replaced_by IS NOT NULL AND kind = 'stated' THEN 'replaced'
                                WHEN moved_in IS NOT NULL AND (v IS NULL OR (factstore.moved(ident, v)).ident <> ident)
                                    THEN 'replaced' END
                    FROM fs.attribute WHERE id = a)
            END FROM unnest(claims)
            UNION ALL
            SELECT unnest(array_agg(n)), 'two_values' FROM unnest(post_dated) GROUP BY e, a, valid_from
            HAVING count(DISTINCT fs.comparable(a, v)) > 1 AND NOT (SELECT many FROM fs.attribute WHERE id = a)
        ) found (n, code) WHERE code IS NOT NULL), '[]')
    || coalesce(fs.erased_problems(ARRAY(
        SELECT ROW(n, e, a, NULL, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)::fs.change
        FROM unnest(claims), fs.from_text(a, v)
        WHERE a = ANY (identities) AND (kind IN ('retracted', 'withdrawn') OR valid_from IS NOT NULL)), identities), '[]');
END $$;

-- Whether any of these claims differs from what the `earlier` transactions of the same reading last claimed.
CREATE OR REPLACE FUNCTION fs.has_new_claims(claims fs.made_claim[], earlier bigint[], source bigint, void bigint[])
RETURNS boolean
LANGUAGE plpgsql STABLE SET enable_nestloop = off SET enable_mergejoin = off AS $$
DECLARE
    many integer[] := ARRAY(SELECT a FROM unnest(claims) GROUP BY a
                            HAVING (SELECT t.many FROM fs.attribute t WHERE id = a));
BEGIN
    RETURN (
        WITH made AS (
            SELECT *, max(tx) FILTER (WHERE kind <> 'named')
                          OVER (PARTITION BY e, a, valid_from,
                                             CASE WHEN a = ANY (many) THEN fs.comparable(a, v) END) AS last_tx
            FROM fs.made_claims(ARRAY(SELECT fs.pair(e, a) FROM unnest(claims)), earlier[1] - 1, fs.infinite_tx())
            WHERE NOT is_direct AND CASE WHEN kind = 'withdrawn' THEN withdraws = source AND tx <> ALL (void)
                                         ELSE tx IN (SELECT unnest(earlier)) END
        )
        SELECT count(*) > 0 FROM unnest(claims) c WHERE NOT EXISTS (
            SELECT FROM made m WHERE m.e = c.e AND m.a = c.a AND (m.tx < m.last_tx) IS NOT TRUE
              AND (m.kind = c.kind OR (m.kind = 'stated' AND c.kind = 'named'))
              AND m.valid_from IS NOT DISTINCT FROM c.valid_from
              AND fs.comparable(m.a, m.v) IS NOT DISTINCT FROM fs.comparable(c.a, c.v)));
END $$;
