-- The claims of a call that has a source or withdraws some: what they are, and what may be wrong with them.

CREATE OR REPLACE PROCEDURE factstore.transact_claims(
    revision bigint, dry_run boolean, idents text[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[],
    fact_entities integer[], fact_attributes integer[], fact_values text[], fact_kinds text[],
    was_facts integer[], was_values text[],
    source_slot integer, issued_at timestamptz, series text, valid_from timestamptz[], withdraws integer[],
    guard_basis bigint, guard_idents text[], guard_entities bigint[], INOUT outcome json DEFAULT NULL
) LANGUAGE plpgsql AS $$
BEGIN
    outcome := factstore.write(revision, dry_run, idents, entity_kinds, entity_attributes, entity_keys,
                               fact_entities, fact_attributes, fact_values, NULL, was_facts, was_values,
                               guard_basis, guard_idents, guard_entities, fact_kinds, source_slot, issued_at, series,
                               valid_from, withdraws);
    COMMIT;
END $$;

-- For each fact of such a call: true or false if it is a plain assertion or retraction, and else NULL.
-- It refuses a call whose parts don't fit together.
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
       OR sourcing.source_slot NOT BETWEEN 1 AND entities OR length(sourcing.series) > 512 THEN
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
CREATE OR REPLACE FUNCTION fs.is_of_the_kernel(entity bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM fs.tx WHERE id = entity)
        OR EXISTS (SELECT FROM fs.live l
                   WHERE l.e = entity AND (SELECT ident LIKE 'fs/%' FROM fs.attribute WHERE id = l.a));
END $$;

-- A call's facts as claims, and a naming of each entity: by its lookup, or else by its oldest key.
-- Facts about the source itself, transactions and attributes are direct.
CREATE OR REPLACE FUNCTION fs.call_claims(
    new_tx bigint, stated integer, numbers integer[], types fs.value_type[], is_identity boolean[], ids bigint[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[],
    fact_entities integer[], fact_attributes integer[], fact_values text[], sourcing fs.sourcing
) RETURNS fs.made_claim[] LANGUAGE plpgsql STABLE SET enable_nestloop = off SET enable_mergejoin = off AS $$
DECLARE
    source   bigint := ids[sourcing.source_slot];
    direct   boolean[];  -- these two run parallel to numbers
    is_many  boolean[];
    unranked bigint[];
    claims   fs.made_claim[];
BEGIN
    SELECT array_agg(t.is_direct), array_agg(t.many) INTO direct, is_many FROM (SELECT unnest(numbers) AS number) u,
         LATERAL (SELECT fs.is_always_direct(t) AS is_direct, many FROM fs.attribute t WHERE id = u.number OFFSET 0) t;
    unranked := ARRAY[new_tx, coalesce(source, 0)] || ARRAY(
        SELECT e FROM unnest(ids, entity_kinds) u (e, kind) WHERE kind IN ('i', 'l')
          AND (SELECT true FROM fs.tx WHERE id = u.e UNION ALL SELECT true FROM fs.attribute t WHERE t.e = u.e LIMIT 1));

    claims := ARRAY(
        SELECT ROW(ids[slot], numbers[k], new_tx, kind,
                   kind <> 'withdrawn' AND (source IS NULL OR direct[k] OR ids[slot] IN (SELECT unnest(unranked))),
                   CASE WHEN types[k] = 'ref'
                        THEN CASE WHEN v IS NOT NULL THEN coalesce(ids[v::integer]::text, fs.refuse_value('ref')) END
                        WHEN kind = 'withdrawn' OR valid_from IS NOT NULL THEN (  -- nothing has checked these yet
                            SELECT fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, NULL)
                            FROM fs.typed(types[k], is_identity[k], v))
                        ELSE fs.stored_text(types[k], is_identity[k], v) END,
                   valid_from, ids[withdraws], NULL, NULL, n)::fs.made_claim
        FROM (SELECT generate_series(1, stated) AS n, unnest(fact_entities[:stated]) AS slot,
                     unnest(fact_attributes[:stated]) AS k, unnest(fact_values[:stated]) AS v,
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
            SELECT * FROM (SELECT generate_series(1, cardinality(ids)) AS slot, unnest(ids) AS e,
                                  unnest(entity_kinds) AS kind,
                                  unnest(entity_attributes) AS k, unnest(entity_keys) AS key) u
            WHERE e NOT IN (SELECT unnest(unranked))
        )
        SELECT ROW(e, a, new_tx, 'named', false, v, NULL, NULL, NULL, NULL, stated + slot)::fs.made_claim FROM (
            SELECT slot, e, numbers[k] AS a, is_many[k] AS many, fs.stored_text(types[k], true, key) AS v
            FROM entity WHERE kind IN ('l', 'c') AND NOT direct[k]
            UNION ALL
            SELECT slot, e, oldest.a, false, oldest.v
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

-- What is wrong with a call's claims, whether or not they would win.
CREATE OR REPLACE FUNCTION fs.claim_problems(
    claims fs.made_claim[], identities integer[], restricted integer[], is_owner boolean
) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    later fs.made_claim[] := ARRAY(SELECT c FROM unnest(claims) c WHERE valid_from IS NOT NULL AND kind = 'stated');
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
            SELECT unnest(array_agg(n)), 'two_values' FROM unnest(later) GROUP BY e, a, valid_from
            HAVING count(DISTINCT fs.comparable(a, v)) > 1 AND NOT (SELECT many FROM fs.attribute WHERE id = a)
        ) found (n, code) WHERE code IS NOT NULL), '[]')
    || coalesce(fs.erased_problems(ARRAY(
        SELECT ROW(n, e, a, NULL, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)::fs.change
        FROM unnest(claims), fs.from_text(a, v)
        WHERE a = ANY (identities) AND (kind IN ('retracted', 'withdrawn') OR valid_from IS NOT NULL)), identities), '[]');
END $$;

-- Whether any of these claims is not yet the last word of `earlier`, the transactions of the same reading.
CREATE OR REPLACE FUNCTION fs.has_news(claims fs.made_claim[], earlier bigint[], source bigint, void bigint[])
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
            FROM fs.made_claims(ARRAY(SELECT fs.pair(e, a) FROM unnest(claims)), earlier[1] - 1, 9223372036854775807)
            WHERE NOT is_direct AND CASE WHEN kind = 'withdrawn' THEN withdraws = source AND tx <> ALL (void)
                                         ELSE tx IN (SELECT unnest(earlier)) END
        )
        SELECT count(*) > 0 FROM unnest(claims) c WHERE NOT EXISTS (
            SELECT FROM made m WHERE m.e = c.e AND m.a = c.a AND (m.tx < m.last_tx) IS NOT TRUE
              AND (m.kind = c.kind OR (m.kind = 'stated' AND c.kind = 'named'))
              AND m.valid_from IS NOT DISTINCT FROM c.valid_from
              AND fs.comparable(m.a, m.v) IS NOT DISTINCT FROM fs.comparable(c.a, c.v)));
END $$;
