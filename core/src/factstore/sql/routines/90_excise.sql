-- Excision: erasing an entity's facts and claims. It is the only way that facts leave the log.

-- The two padded keys of HMAC-SHA256 (RFC 2104), which is written out here because pgcrypto isn't on every server.
CREATE OR REPLACE FUNCTION fs.hmac_pads(key bytea) RETURNS TABLE (outer_pad bytea, inner_pad bytea)
LANGUAGE sql IMMUTABLE AS $$
    SELECT string_agg(set_byte('\x00', 0, byte # 92), '' ORDER BY i), string_agg(set_byte('\x00', 0, byte # 54), '' ORDER BY i)
    FROM generate_series(0, 63) i, LATERAL (SELECT CASE WHEN i < length(key) THEN get_byte(key, i) ELSE 0 END) b (byte)
$$;

-- The HMAC of each change's value. Equal identities give equal ones: strings are in NFC, decimals have no
-- trailing zeros, and times are in UTC.
CREATE OR REPLACE FUNCTION fs.identity_digests(changes fs.change[]) RETURNS TABLE (n integer, a integer, digest bytea)
LANGUAGE sql STABLE SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
    WITH pads AS MATERIALIZED (SELECT p.* FROM fs.store, fs.hmac_pads(erasure_key) p)
    SELECT c.n, c.a, sha256(outer_pad || sha256(inner_pad || convert_to(
        fs.as_text(normalize(v_string, NFC), trim_scale(v_decimal), v_boolean, v_date, v_instant, v_ref), 'UTF8')))
    FROM pads, unnest(changes) c
$$;

-- Assertions of an identity value that was erased.
CREATE OR REPLACE FUNCTION fs.erased_problems(changes fs.change[], identities integer[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    watched integer[] := ARRAY(SELECT i FROM unnest(identities) i WHERE (SELECT true FROM fs.erased_identity WHERE a = i LIMIT 1));
BEGIN
    RETURN (
        SELECT jsonb_agg(jsonb_build_object('n', d.n, 'code', 'erased'))
        FROM fs.identity_digests(ARRAY(SELECT c FROM unnest(changes) c WHERE c.a = ANY (watched) AND c.live_row IS NULL)) d
        WHERE (SELECT true FROM fs.erased_identity x WHERE x.a = d.a AND x.digest = d.digest));
END $$;

-- Allows an erased key again. Returns the transaction, or NULL if the key was not erased.
CREATE OR REPLACE FUNCTION factstore.lift_erasure(ident text, key text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller   record := fs.authorize('{owner}');
    new_tx   bigint := fs.lock_for_writing() + 1;
    held     fs.attribute := (SELECT t FROM fs.attribute t WHERE t.ident = lift_erasure.ident);
    a_ref    bigint := CASE WHEN held.type = 'ref' THEN key END;
    excision bigint;
BEGIN
    DELETE FROM fs.erased_identity x
    USING fs.typed(held.type, true, key) v, fs.identity_digests(ARRAY[ROW(
        NULL, NULL, held.id, NULL, v.v_string, v.v_decimal, v.v_boolean, v.v_date, v.v_instant, a_ref)::fs.change]) d
    WHERE x.a = d.a AND x.digest = d.digest
    RETURNING x.tx INTO excision;
    IF excision IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM fs.append(new_tx, caller.actor, ARRAY[fs.assertion(new_tx, 'fs/lifted_erasure', NULL, excision)]);
    RETURN new_tx;
END $$;

-- For a preview: how many rows of each pack's table fs.erase would delete.
CREATE OR REPLACE FUNCTION factstore.pack_rows(entities bigint[], wholly boolean[])
RETURNS TABLE (e bigint, table_name text, row_count bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kept fs.pack_table;
BEGIN
    RETURN QUERY SELECT x.entity, 'factstore.claims', count(*) FROM unnest(entities, wholly) x (entity, wholly)
                 JOIN fs.claim c ON c.e = x.entity WHERE x.wholly GROUP BY x.entity;
    FOR kept IN SELECT * FROM fs.pack_table WHERE cardinality(entity_columns) > 0 ORDER BY schema, name LOOP
        RETURN QUERY EXECUTE format(
            'SELECT x.entity, $3, count(*) FROM unnest($1, $2) x (entity, wholly) JOIN %I.%I t ON x.entity IN (%s)
             WHERE x.wholly OR $4 GROUP BY x.entity',
            kept.schema, kept.name, (SELECT string_agg(format('t.%I', c), ', ') FROM unnest(kept.entity_columns) c))
        USING entities, wholly, format('%s.%s', kept.schema, kept.name), kept.kind <> 'primary';
    END LOOP;
END $$;

-- Deletes the claims about some of an entity's attributes. Lists of its parts stay: they hold no value, and without
-- them the parts that they dropped would come back.
CREATE OR REPLACE FUNCTION fs.erase_claims(entity bigint, numbers integer[]) RETURNS void
LANGUAGE sql SET enable_seqscan = off SET jit = off AS $$
    DELETE FROM fs.claim WHERE e = entity AND a = ANY (numbers) AND kind <> 'parts';
    WITH deleted AS (
        DELETE FROM fs.confirmed
        WHERE bucket = fs.bucket_of(entity) AND members & fs.bit_of(entity) <> 0 AND a && numbers RETURNING *
    )
    INSERT INTO fs.confirmed
    SELECT bucket, tx, members & ~fs.bit_of(entity), a, kinds FROM deleted WHERE members <> fs.bit_of(entity)
    UNION ALL
    SELECT bucket, tx, fs.bit_of(entity), rest.* FROM deleted, LATERAL (
        SELECT array_agg(number), string_agg(initial, '') FROM unnest(a, string_to_array(kinds, NULL)) u (number, initial)
        WHERE number <> ALL (numbers) OR initial = 'p' HAVING count(*) > 0
    ) rest;
$$;

-- Deletes a source's readings and claims if it is erased `wholly`. Otherwise it removes the copies of its key or date.
CREATE OR REPLACE FUNCTION fs.erase_readings(entity bigint, wholly boolean, of_key boolean, of_date boolean) RETURNS void
LANGUAGE sql SET enable_seqscan = off SET jit = off AS $$
    WITH deleted AS (DELETE FROM fs.reading WHERE source = entity RETURNING *),
    claims AS (DELETE FROM fs.claim
               WHERE wholly AND tx = ANY (ARRAY(SELECT tx FROM deleted)) AND NOT is_direct AND kind <> 'withdrawn')
    INSERT INTO fs.reading
    SELECT tx, source, CASE WHEN NOT of_date THEN issued_at END, read_at,
           CASE WHEN of_key THEN fs.sortable(source) ELSE tiebreak END, series
    FROM deleted WHERE NOT wholly;
    DELETE FROM fs.claim WHERE wholly AND withdraws = entity;
$$;

-- Removes one entity's facts and claims (all, or those of `idents`) from everywhere, and says whether it had any.
CREATE OR REPLACE FUNCTION fs.erase(entity bigint, idents text[], head bigint, new_tx bigint) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    numbers integer[] := ARRAY(
        SELECT t.id FROM fs.attribute t
        WHERE t.id IN (SELECT a FROM fs.candidate WHERE e = entity)
          AND t.ident NOT LIKE 'fs/%' AND (idents IS NULL OR t.ident = ANY (idents)));
    kept    fs.pack_table;
    field   name;
    removed boolean := cardinality(numbers) > 0;
    emptied bigint;
BEGIN
    PERFORM fs.recount(ARRAY[entity], head, head, numbers);

    INSERT INTO fs.erased_identity (a, digest, tx)
    SELECT a, digest, new_tx FROM fs.identity_digests(ARRAY(
        SELECT ROW(NULL, s.e, s.a, NULL, s.v_string, s.v_decimal, s.v_boolean, s.v_date, s.v_instant, s.v_ref)::fs.change
        FROM fs.candidate s JOIN fs.attribute t ON t.id = s.a WHERE s.e = entity AND s.a = ANY (numbers) AND t.is_identity))
    WHERE digest IS NOT NULL ON CONFLICT DO NOTHING;

    PERFORM fs.erase_claims(entity, numbers);
    IF EXISTS (SELECT FROM fs.reading WHERE source = entity) THEN
        PERFORM fs.erase_readings(entity, idents IS NULL, bool_or(is_identity),
                                  bool_or(role IS NOT DISTINCT FROM 'issued_at'))
        FROM fs.attribute WHERE id = ANY (numbers);
    END IF;

    -- The log is indexed by transaction alone, and the spans say which ones to look in.
    -- Each block that names the entity is written again without those facts.
    WITH gone AS (DELETE FROM fs.span WHERE e = entity AND a = ANY (numbers) RETURNING tx, ended),
    deleted AS (
        DELETE FROM fs.log_block WHERE tx = ANY (ARRAY(SELECT tx FROM gone UNION SELECT ended FROM gone)) AND entity = ANY (e)
        RETURNING *
    )
    INSERT INTO fs.log_block (tx, asserted, e, a, v_integer, v_time, v_decimal, v_string)
    SELECT b.tx, b.asserted, rest.* FROM deleted b, LATERAL (
        SELECT array_agg(f.e), array_agg(f.a), array_agg(f.v_integer), array_agg(f.v_time), array_agg(f.v_decimal), array_agg(f.v_string)
        FROM unnest(b.e, b.a, b.v_integer, b.v_time, b.v_decimal, b.v_string) f (e, a, v_integer, v_time, v_decimal, v_string)
        WHERE NOT (f.e = entity AND f.a = ANY (numbers)) HAVING count(*) > 0
    ) rest;

    -- Derived rows and caches may hold any of the entity's values. A pack's own records go only with the whole entity.
    FOR kept IN SELECT * FROM fs.pack_table WHERE idents IS NULL OR kind <> 'primary' LOOP
        FOREACH field IN ARRAY kept.entity_columns LOOP
            EXECUTE format('DELETE FROM %I.%I WHERE %I = $1', kept.schema, kept.name, field) USING entity;
            GET DIAGNOSTICS emptied = ROW_COUNT;
            removed := removed OR (emptied > 0 AND idents IS NULL);
        END LOOP;
    END LOOP;
    RETURN removed;
END $$;

-- Marks inferred links as no claims where they alone would keep an entity's key after its source is erased. Returns
-- their pairs. An inferred link is a fact logged by a transaction that has an attribute with the role `inferred`.
CREATE OR REPLACE FUNCTION fs.demote_inferred_links(pairs bigint[]) RETURNS bigint[]
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET work_mem = '256MB' AS $$
DECLARE
    inferred integer[] := ARRAY(SELECT id FROM fs.attribute WHERE role = 'inferred');
    keys     integer[] := ARRAY(SELECT id FROM fs.attribute WHERE is_identity);
    refs     integer[] := ARRAY(SELECT id FROM fs.attribute WHERE fs.is_ref(id));
    keyed    bigint[] := ARRAY(SELECT DISTINCT fs.pair_entity(p) FROM unnest(pairs) p
                               WHERE fs.pair_attribute(p) = ANY (keys));
    links    fs.made_claim[];
BEGIN
    links := ARRAY(
        SELECT DISTINCT fs.entry(link.e, link.a, link.tx, 'derived') FROM (
            SELECT e FROM fs.settlement(ARRAY(SELECT p FROM unnest(fs.pairs_on(keyed)) p
                                              WHERE fs.pair_attribute(p) = ANY (keys)), fs.context_at())
            WHERE inferred <> '{}' AND held IS NOT NULL GROUP BY e
            HAVING bool_and(wanted IS NULL
                            OR (SELECT true FROM fs.live l WHERE l.e = by_tx AND l.a = ANY (inferred) LIMIT 1) IS TRUE)
        ) unclaimed, LATERAL (
            SELECT e, a, tx FROM fs.live WHERE e = unclaimed.e
            UNION ALL SELECT e, a, tx FROM fs.live WHERE a = ANY (refs) AND v_ref = unclaimed.e AND fs.is_ref(a) OFFSET 0
        ) link
        WHERE link.e <> link.tx AND (SELECT true FROM fs.live l WHERE l.e = link.tx AND l.a = ANY (inferred) LIMIT 1));
    PERFORM fs.confirm(links);
    RETURN ARRAY(SELECT fs.pair(e, a) FROM unnest(links));
END $$;

-- Erases `targets`, an array of {"e": ID, "attributes": idents or null}. Returns the transaction, or NULL if a guard
-- is broken. The transaction records the first target; each further one, added by a plugin, gets its own record entity.
CREATE OR REPLACE FUNCTION factstore.excise(
    targets jsonb, guard_basis bigint DEFAULT NULL, guard_idents text[] DEFAULT '{}', guard_entities bigint[] DEFAULT '{}'
) RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller  record := fs.authorize('{excise}');
    head    bigint;
    new_tx  bigint;
    target  record;
    subject bigint;
    removed boolean := false;
    changes fs.change[] := '{}';
    erased  bigint[] := ARRAY(SELECT e FROM jsonb_to_recordset(targets) u (e bigint));
    pairs   bigint[];
    was_source boolean;
    affected   bigint[];
BEGIN
    IF (jsonb_array_length(targets) > 0) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = 'Name an entity to excise.';
    END IF;
    -- Most of the counting is done before writers have to wait.
    LOCK TABLE fs.stats_lock, fs.kinds_lock IN SHARE UPDATE EXCLUSIVE MODE;
    PERFORM fs.catch_up();
    head := fs.lock_for_writing();
    IF guard_basis < head AND fs.guard_is_broken(guard_basis, guard_idents, guard_entities) THEN
        RETURN NULL;
    END IF;
    PERFORM fs.catch_up();
    new_tx := head + jsonb_array_length(targets);
    -- The pairs to settle afterwards: those that an erased source claimed, and the erased entities' own.
    IF EXISTS (SELECT FROM fs.reading) THEN
        pairs := fs.pairs_on(erased) || fs.pairs_in(fs.transactions_citing(ARRAY(
            SELECT e FROM jsonb_to_recordset(targets) u (e bigint, attributes text[])
            WHERE attributes IS NULL
               OR EXISTS (SELECT FROM fs.attribute
                          WHERE ident = ANY (attributes) AND (is_identity OR role = 'issued_at')))));
        pairs := fs.with_dependents(pairs);
        was_source := EXISTS (SELECT FROM fs.reading WHERE source = ANY (erased));
    END IF;

    -- The kinds' rows that can hold what goes. The merges that lead to them may go too.
    affected := fs.affected_entities(
        erased, ARRAY(SELECT e FROM fs.span WHERE e = ANY (erased) AND a = fs.with_role('same_as')), 0, fs.with_role('same_as'));

    FOR target IN
        SELECT * FROM ROWS FROM (jsonb_to_recordset(targets) AS (e bigint, attributes text[])) WITH ORDINALITY u (e, idents, n)
    LOOP
        IF (target.e BETWEEN 1 AND head) IS NOT TRUE THEN
            RAISE invalid_parameter_value USING MESSAGE = format('There is no entity %s.', target.e);
        ELSIF fs.is_kernel_entity(target.e) THEN
            RAISE invalid_parameter_value USING MESSAGE = format(
                'Entity %s is a transaction, an attribute, an actor or the record of an excision. These cannot be excised.', target.e);
        END IF;
        removed := fs.erase(target.e, target.idents, head, new_tx) OR removed;
        subject := CASE WHEN target.n = 1 THEN new_tx ELSE head + target.n - 1 END;
        changes := changes || fs.assertion(subject, 'fs/excised_entity', NULL, target.e) || ARRAY(
            SELECT fs.assertion(subject, 'fs/excised_attribute', NULL, t.e) FROM fs.attribute t WHERE t.ident = ANY (target.idents));
    END LOOP;
    IF NOT removed THEN
        RAISE invalid_parameter_value USING MESSAGE = format('Entity %s has no such facts to excise.', targets->0->'e');
    END IF;
    PERFORM fs.restore_rows(affected);
    IF was_source THEN
        pairs := pairs || fs.demote_inferred_links(pairs);
    END IF;
    PERFORM fs.append(new_tx, caller.actor, changes || fs.log_settlement(pairs, new_tx));
    RETURN new_tx;
END $$;

-- Takes the planner's statistics again after an excision, since they hold samples of values.
CREATE OR REPLACE FUNCTION factstore.resample() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kept   fs.pack_table;
    number integer;
BEGIN
    PERFORM fs.authorize('{excise}');
    ANALYZE fs.span, fs.claim, fs.reading;
    FOR kept IN SELECT * FROM fs.pack_table LOOP
        EXECUTE format('ANALYZE %I.%I', kept.schema, kept.name);
    END LOOP;
    LOCK TABLE fs.kinds_lock IN SHARE UPDATE EXCLUSIVE MODE;
    PERFORM fs.define_kinds() FROM fs.kinds_defined WHERE basis IS DISTINCT FROM fs.kinds_basis();  -- if a shape was erased
    FOR number IN SELECT (spec).number FROM fs.kind_view WHERE stored <> '{}' LOOP
        EXECUTE format('ANALYZE fs.kind_%s', number);
    END LOOP;
END $$;
