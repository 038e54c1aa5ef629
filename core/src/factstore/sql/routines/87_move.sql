-- Moving an attribute's values and claims to another attribute. Each claim keeps its transaction, so it keeps its
-- source and time, and reverting that transaction still removes it.

-- A value's text in another type, or NULL if that would lose or guess anything.
CREATE OR REPLACE FUNCTION fs.converted(v text, old_type fs.value_type, new_attribute fs.attribute) RETURNS text
LANGUAGE plpgsql STABLE SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
DECLARE
    new_type fs.value_type := new_attribute.type;
    moment   timestamptz;
BEGIN
    IF old_type = new_type AND new_type <> 'string' THEN
        RETURN v;
    ELSIF 'ref' IN (old_type, new_type) THEN
        RETURN NULL;
    ELSIF new_type = 'string' THEN
        v := CASE WHEN old_type = 'instant' THEN to_json(v::timestamptz) #>> '{}' ELSE v END;
        RETURN CASE WHEN NOT new_attribute.is_identity THEN v
                    WHEN fs.is_usable_identity(normalize(v, NFC)) THEN normalize(v, NFC) END;
    END IF;
    v := btrim(v);
    IF new_type = 'decimal' THEN
        RETURN CASE WHEN v ~ '^[+-]?[0-9]{1,100}(\.[0-9]{1,100})?$' THEN v::numeric::text END;
    ELSIF new_type = 'boolean' THEN
        RETURN CASE WHEN lower(v) IN ('true', 'yes', '1') THEN 'true'
                    WHEN lower(v) IN ('false', 'no', '0') THEN 'false' END;
    ELSIF v !~ '^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9:.]+ ?(Z|[+-][0-9]{2}(:?[0-9]{2})?))?$'
       OR NOT pg_input_is_valid(v, 'timestamptz') THEN
        RETURN NULL;
    END IF;
    moment := v::timestamptz;
    RETURN CASE WHEN moment NOT BETWEEN '0001-01-01 00:00+00' AND '9999-12-31 23:59:59.999999+00' THEN NULL
                WHEN new_type = 'instant' THEN moment::text WHEN moment = moment::date THEN moment::date::text END;
END $$;

-- Follows a value through moves, as of factstore.as_of, for plugins that keep an ident and a value as text.
-- A value that did not convert stays with the attribute that last had it.
CREATE OR REPLACE FUNCTION factstore.moved(INOUT ident text, INOUT v text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old_attribute fs.attribute := (SELECT t FROM fs.attribute t WHERE t.ident = moved.ident);
    new_attribute fs.attribute;
    next          text;
BEGIN
    WHILE old_attribute.moved_in <= factstore.horizon() LOOP
        new_attribute := (SELECT t FROM fs.attribute t WHERE t.id = old_attribute.moved_to);
        next := fs.converted(v, old_attribute.type, new_attribute);
        EXIT WHEN next IS NULL;
        ident := new_attribute.ident;
        v := next;
        old_attribute := new_attribute;
    END LOOP;
END $$;

-- Each distinct value that an attribute's entities have had or been claimed to have, and what it becomes.
-- It `is_needed` if it holds now or is upcoming.
CREATE OR REPLACE FUNCTION factstore.move_plan(old_ident text, new_ident text)
RETURNS TABLE (e bigint, old_text text, new_text text, is_needed boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off SET work_mem = '256MB'
SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
#variable_conflict use_column
DECLARE
    old_attribute fs.attribute := (SELECT t FROM fs.attribute t WHERE ident = old_ident);
    new_attribute fs.attribute := (SELECT t FROM fs.attribute t WHERE ident = new_ident);
    context       fs.context := fs.context_at();
BEGIN
    PERFORM fs.authorize('{writer,owner}');
    RETURN QUERY SELECT e, v, fs.converted(v, old_attribute.type, new_attribute), bool_or(is_needed) FROM (
        SELECT e, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v,
               home = 'fs.live'::regclass AS is_needed
        FROM fs.candidate WHERE a = old_attribute.id AND fs.is_indexed(a, v_string)
        UNION ALL
        SELECT e, v, true
        FROM fs.standing_claims(ARRAY(SELECT pair FROM fs.due
                                      WHERE fs.pair_attribute(pair) = old_attribute.id), context)
        WHERE kind = 'stated' AND valid_from > context.now
    ) ever WHERE v IS NOT NULL GROUP BY e, v ORDER BY e, v;
END $$;

-- Copies an attribute's erased keys to its replacement, and moves its entries in fs.due there.
CREATE OR REPLACE FUNCTION fs.carry_over(old_number integer, new_number integer) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO fs.erased_identity
    SELECT new_number, digest, tx FROM fs.erased_identity WHERE a = old_number ON CONFLICT DO NOTHING;
    UPDATE fs.due SET pair = fs.pair(fs.pair_entity(pair), new_number) WHERE fs.pair_attribute(pair) = old_number;
$$;

-- Whether a move to a many-valued attribute would let values hold that sources have replaced, or make two values one.
CREATE OR REPLACE FUNCTION fs.changes_meaning(pairs bigint[], old_attribute fs.attribute, new_attribute fs.attribute)
RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (
        SELECT FROM fs.made_claims(pairs, 0, fs.infinite_tx()),
                    fs.comparable(new_attribute.id, fs.converted(v, old_attribute.type, new_attribute)) new_key
        WHERE new_key IS NOT NULL GROUP BY e, CASE WHEN old_attribute.many THEN new_key END
        HAVING count(DISTINCT fs.comparable(a, v)) > 1 AND (old_attribute.many OR NOT bool_and(is_direct)))
$$;

-- Does the move. Returns {"tx": ...}, or {"objection": code}, or NULL if the attribute was written since `basis`.
-- `unfit` lists the converted values that a check refuses. A claim of such a value, or of one that doesn't convert,
-- becomes a `cleared` claim, so that it still ends the values below it.
CREATE OR REPLACE FUNCTION factstore.move_attribute(old_ident text, new_ident text,
                                                    unfit text[], basis bigint, dry_run boolean)
RETURNS json LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off SET work_mem = '256MB'
SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
DECLARE
    caller        record := fs.authorize('{writer,owner}');
    new_tx        bigint := fs.lock_for_writing() + 1;
    old_attribute fs.attribute := (SELECT t FROM fs.attribute t WHERE ident = old_ident);
    new_attribute fs.attribute := (SELECT t FROM fs.attribute t WHERE ident = new_ident);
    pairs         bigint[] := fs.pairs_of(old_attribute.id);
    shared        bigint[];
    changes       fs.change[];
    objection     text := CASE
        WHEN old_attribute.id IS NULL OR new_attribute.id IS NULL OR old_attribute.id = new_attribute.id THEN 'same'
        WHEN old_attribute.role IS NOT NULL OR new_attribute.role IS NOT NULL
          OR old_ident LIKE 'fs/%' OR new_ident LIKE 'fs/%' THEN 'has_role'
        WHEN caller.kind <> 'owner'
         AND (old_attribute.registrant <> caller.actor OR old_attribute.owner_only OR new_attribute.owner_only)
            THEN 'not_registrant'
        WHEN old_attribute.moved_in IS NOT NULL THEN 'moved'
        WHEN new_attribute.replaced_by IS NOT NULL THEN 'replaced'
        WHEN old_attribute.many AND NOT new_attribute.many THEN 'many_to_one'
        WHEN (old_attribute.type = 'ref') <> (new_attribute.type = 'ref') THEN 'ref'
        WHEN new_attribute.many AND fs.changes_meaning(pairs, old_attribute, new_attribute)
            THEN CASE WHEN old_attribute.many THEN 'merges' ELSE 'one_to_many' END
        WHEN caller.kind <> 'owner'
         AND EXISTS (SELECT FROM unnest(pairs) p JOIN fs.tx ON id = fs.pair_entity(p) WHERE actor <> caller.actor)
            THEN 'sealed'
    END;
BEGIN
    IF objection IS NOT NULL THEN
        RETURN json_build_object('objection', objection);
    ELSIF fs.guard_is_broken(basis, ARRAY[old_ident], '{}')
       OR EXISTS (SELECT FROM fs.claim WHERE tx > basis AND a = old_attribute.id) THEN
        RETURN NULL;
    END IF;
    -- Blanks and lists of parts are claims about entities that may never have had a value.
    pairs := pairs || ARRAY(
        SELECT fs.pair(m.e, old_attribute.id) FROM fs.confirmed c, fs.members_of(c.bucket, c.members) m
        WHERE substr(c.kinds, array_position(c.a, old_attribute.id), 1) IN ('b', 'p')
        UNION SELECT fs.pair(e, a) FROM fs.claim WHERE a = old_attribute.id AND kind IN ('blank', 'parts', 'cleared'));
    -- Where the new attribute has claims of its own, or takes many values, the two are ranked together.
    shared := CASE WHEN new_attribute.many AND NOT old_attribute.many
                   THEN ARRAY(SELECT fs.pair(fs.pair_entity(p), new_attribute.id) FROM unnest(pairs) p)
                   ELSE fs.pairs_of(new_attribute.id) END;

    -- Copy the claims, then work out and check the changes. A dry run or an objection rolls this block back.
    BEGIN
        PERFORM fs.store_claims(ARRAY(
            SELECT ROW(e, new_attribute.id, tx, CASE WHEN is_unfit THEN 'cleared' ELSE kind END, is_direct,
                       CASE WHEN NOT is_unfit THEN new_text END, valid_from, withdraws, NULL, NULL, NULL)::fs.made_claim
            FROM (
                SELECT *, v IS NOT NULL AND (new_text IS NULL OR new_text IN (SELECT unnest(unfit))) AS is_unfit FROM (
                    SELECT *, fs.converted(v, old_attribute.type, new_attribute) AS new_text
                    FROM fs.made_claims(pairs, 0, new_tx) OFFSET 0
                ) converted
            ) claim
            WHERE NOT is_unfit OR (NOT new_attribute.many AND kind IN ('stated', 'cleared') AND NOT EXISTS (
                SELECT FROM fs.claim w WHERE w.e = claim.e AND w.a = claim.a AND w.kind = 'withdrawn' AND w.tx > claim.tx
                  AND fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) = claim.v))
        ), new_tx);
        PERFORM fs.carry_over(old_attribute.id, new_attribute.id);

        changes := ARRAY(
            WITH held AS MATERIALIZED (
                SELECT *, ctid AS live_row FROM fs.live WHERE a = old_attribute.id AND fs.is_indexed(a, v_string)
            )
            SELECT ROW(NULL, e, a, live_row, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)::fs.change FROM held
            UNION ALL
            SELECT DISTINCT ROW(NULL, e, new_attribute.id, NULL,
                                x.v_string, x.v_decimal, x.v_boolean, x.v_date, x.v_instant, x.v_ref)::fs.change
            FROM (SELECT e, fs.converted(fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref),
                                         old_attribute.type, new_attribute) AS v
                  FROM held WHERE fs.pair(e, new_attribute.id) NOT IN (SELECT unnest(shared)) OFFSET 0) kept,
                 fs.from_text(new_attribute.id, kept.v) x
            WHERE kept.v IS NOT NULL);
        changes := changes || (fs.settling_changes(shared, fs.context_at())).changes;
        IF new_attribute.is_identity AND (
            fs.identity_problems(changes, ARRAY[new_attribute.id], 0) IS NOT NULL
            OR fs.erased_problems(changes, ARRAY[new_attribute.id]) IS NOT NULL
        ) THEN
            objection := 'identity';
        ELSIF NOT dry_run AND EXISTS (
            SELECT FROM unnest(changes), fs.converted(fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref),
                                                      old_attribute.type, new_attribute) new_text
            WHERE a = old_attribute.id AND (new_text IS NULL OR new_text IN (SELECT unnest(unfit)))
        ) THEN
            objection := 'unfit';
        END IF;
        IF dry_run OR objection IS NOT NULL THEN
            RAISE SQLSTATE 'FS002';
        END IF;
    EXCEPTION WHEN SQLSTATE 'FS002' THEN
        RETURN json_build_object('objection', objection);
    END;

    -- Store the changes, and mark the old attribute as replaced.
    PERFORM fs.confirm(ARRAY(SELECT fs.entry(e, a, new_tx, 'derived') FROM unnest(changes) GROUP BY e, a));
    IF old_attribute.replaced_by IS DISTINCT FROM new_attribute.e THEN
        changes := changes || fs.assertion(old_attribute.e, 'fs/replaced_by', NULL, new_attribute.e) || ARRAY(
            SELECT ROW(NULL, e, a, ctid, NULL, NULL, NULL, NULL, NULL, v_ref)::fs.change
            FROM fs.live WHERE e = old_attribute.e AND a = fs.number_of('fs/replaced_by'));
    END IF;
    UPDATE fs.attribute SET replaced_by = new_attribute.e, moved_in = new_tx, moved_to = new_attribute.id
    WHERE id = old_attribute.id;
    UPDATE fs.store SET revision = revision + 1;
    PERFORM fs.append(new_tx, caller.actor, changes);
    RETURN json_build_object('tx', new_tx);
END $$;
