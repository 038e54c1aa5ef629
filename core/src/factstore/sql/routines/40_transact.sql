-- The write path. factstore.write takes the writer lock, and fs.transact resolves, compares, checks, ranks and stores.
-- The SDK checks first, to give good messages. Every invariant is checked again here, since plain SQL can skip Python.
--
-- A call lists each attribute and each entity once, and its facts refer to them by position: `a_pos` and `e_pos`.
-- A fact's own position is `n`.
--
--   idents             the attributes
--   entity_kinds       i: an ID.  t: a temporary ID.  x: this transaction.
--                      l: a lookup.  c: a lookup that creates its entity if it finds none.
--   entity_attributes  for a lookup, its attribute's position
--   entity_keys        the ID, or the lookup's value
--   fact_*             one element per fact; a ref's value is its entity's position
--   was_facts          the positions of facts that have a `was`, and was_values what they expect
--   sourcing           NULL for a plain call, which has no source and withdraws nothing
--   head               the newest transaction. Every ID up to it exists, and higher ones are new in this call.
--
-- The steps inherit fs.transact's settings. Plans are made once per connection, often on an empty store. Every table is
-- therefore reached by a LATERAL index probe or a forced hash join, and no two arrays are joined, so no plan can turn
-- quadratic. Arrays are unnested in select lists, which stream in order; FROM would copy them first.

-- Writes one call. The caller holds the writer lock.
CREATE OR REPLACE FUNCTION fs.transact(
    writer bigint, is_owner boolean, head bigint, dry_run boolean, idents text[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[],
    fact_entities integer[], fact_attributes integer[], fact_values text[], fact_asserts boolean[],
    was_facts integer[], was_values text[], sourcing fs.sourcing
) RETURNS json LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET jit = off SET work_mem = '64MB' SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
DECLARE
    fact_count  integer := cardinality(fact_entities);
    is_revert   boolean := 'fs/reverts' = ANY (idents);
    is_sourced  boolean := sourcing.kinds IS NOT NULL;
    new_tx      bigint := head + 1;
    numbers     integer[];  -- these four run parallel to idents
    types       fs.value_type[];
    is_many     boolean[];
    is_identity boolean[];
    identities  integer[];  -- the numbers of the call's identity attributes
    restricted  integer[];  -- and of those that are the kernel's, owner-only or replaced
    has_sources boolean;    -- whether the store has any
    may_redate  boolean;    -- whether the call may change a source's date or a transaction's evidence
    has_erased  boolean;    -- whether a key of one of its identity attributes was ever erased
    writes_keys boolean;    -- whether one of its own facts is about an identity
    ids         bigint[];   -- these three run parallel to entity_kinds
    reused      bigint[];   -- the entity that gets a lookup's key back
    new_keys    bigint[];   -- the pair in which a lookup asserts its key
    new_pos     integer;
    new_positions integer[];
    may_clash   boolean := false;  -- whether two of the keys that its lookups assert could be the same
    diff        fs.diff;
    claims      fs.made_claim[];
    problems    jsonb := '[]';
BEGIN
    IF fact_count > 500000 AND NOT is_revert THEN
        RAISE program_limit_exceeded USING MESSAGE = 'A transaction takes at most 500,000 facts.';
    END IF;

    -- 1. Resolve the attributes, then the entities (41_resolve.sql).
    SELECT array_agg(t.id), array_agg(t.type), array_agg(t.many), array_agg(t.is_identity),
           array_agg(t.id) FILTER (WHERE t.is_identity),
           array_agg(t.id) FILTER (WHERE t.ident LIKE 'fs/%' OR t.owner_only OR t.replaced_by IS NOT NULL),
           EXISTS (SELECT FROM fs.reading), bool_or(t.role IN ('issued_at', 'evidence')),
           bool_or(t.is_identity AND (SELECT true FROM fs.erased_identity WHERE a = t.id LIMIT 1))
    INTO numbers, types, is_many, is_identity, identities, restricted, has_sources, may_redate, has_erased
    FROM (SELECT unnest(idents) AS ident) u, LATERAL (SELECT * FROM fs.attribute WHERE ident = u.ident OFFSET 0) t;
    IF coalesce(cardinality(numbers), 0) <> cardinality(idents) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'An attribute is not registered.';
    END IF;
    writes_keys := fact_attributes && array_positions(is_identity, true);

    IF fact_count >= 200 THEN
        ids := fs.find_in_one_pass(numbers, types, is_identity, entity_kinds, entity_attributes, entity_keys);
    END IF;
    IF ids IS NULL THEN
        ids := ARRAY(SELECT e FROM fs.find_entities(head, numbers, types, is_identity, entity_kinds, entity_attributes, entity_keys));
    END IF;
    new_positions := array_positions(ids, NULL);
    IF (has_sources OR is_sourced) AND new_positions <> '{}' THEN
        new_keys := array_fill(NULL::bigint, ARRAY[cardinality(ids)]);
        reused := fs.find_former_holders(ids, numbers, types, identities, entity_kinds, entity_attributes, entity_keys,
                                         is_sourced, ids[sourcing.source_pos]);
    END IF;
    -- New entities take the next IDs, and the transaction takes the one after them.
    FOREACH new_pos IN ARRAY new_positions LOOP
        ids[new_pos] := coalesce(reused[new_pos], new_tx);
        new_tx := new_tx + (ids[new_pos] = new_tx)::integer;
        CONTINUE WHEN entity_kinds[new_pos] = 't';
        IF is_sourced THEN
            new_keys[new_pos] := fs.pair(ids[new_pos], numbers[entity_attributes[new_pos]]);
        END IF;
        -- A lookup that creates its entity asserts its key: one more fact, whose `n` is fact_count + new_pos.
        fact_entities := array_append(fact_entities, new_pos);
        fact_attributes := array_append(fact_attributes, entity_attributes[new_pos]);
        fact_values := array_append(fact_values, entity_keys[new_pos]);
        fact_asserts := array_append(fact_asserts, true);
        may_clash := may_clash OR fact_count >= 200 OR types[entity_attributes[new_pos]] <> 'string'
            OR array_position(entity_keys, entity_keys[new_pos]) < new_pos OR entity_keys[new_pos] IS NOT NFC NORMALIZED;
    END LOOP;
    IF 'x' = ANY (entity_kinds) THEN
        ids[array_position(entity_kinds, 'x')] := new_tx;
    END IF;

    -- 2. Compare the facts with the current values (42_compare.sql).
    diff := fs.compare_with_store(head, fact_count, numbers, types, is_many, is_identity, ids,
                                  fact_entities, fact_attributes, fact_values, fact_asserts, new_tx,
                                  fact_count < 200 AND reused IS NULL AND fact_entities <@ new_positions);

    -- 3. Check (30_rules.sql, and 43_call_claims.sql for claims). The conditions only skip checks that cannot fail.
    IF 0::bigint = ANY (ids) THEN
        problems := (SELECT jsonb_agg(jsonb_build_object('slot', e_pos, 'code', 'not_found')) FROM unnest(array_positions(ids, 0)) e_pos);
    END IF;
    problems := problems || coalesce(diff.problems, '[]');
    IF cardinality(was_facts) > 0 THEN
        problems := problems || coalesce((SELECT * FROM fs.was_problems(
            numbers, types, is_identity, ids, fact_entities, fact_attributes, was_facts, was_values)), '[]');
    END IF;
    -- The keys that lookups assert have no holder, so they can clash only with each other, or with the call's own.
    IF diff.changes IS NOT NULL AND NOT is_sourced AND (writes_keys OR may_clash) THEN
        IF writes_keys OR EXISTS (
            SELECT FROM (SELECT unnest(fact_attributes[fact_count + 1:]) AS a_pos, unnest(fact_values[fact_count + 1:]) AS key) u
            GROUP BY a_pos, CASE WHEN types[a_pos] = 'string' THEN fs.identity_string(key) END HAVING count(*) > 1
        ) THEN
            problems := problems || coalesce(fs.identity_problems(diff.changes, identities, fact_count), '[]');
        END IF;
    END IF;
    IF diff.changes IS NOT NULL AND has_erased THEN
        problems := problems || coalesce(fs.erased_problems(diff.changes, identities), '[]');
    END IF;
    IF diff.changes IS NOT NULL AND restricted IS NOT NULL THEN
        problems := problems || coalesce(fs.restriction_problems(diff.changes, restricted, writer, is_owner, new_tx), '[]');
    END IF;
    IF diff.touches_old THEN  -- nested, because a condition with no subquery is much quicker to evaluate
        IF writes_keys OR EXISTS (SELECT FROM fs.tx WHERE id = ANY (ids)) THEN
            problems := problems || coalesce(fs.seal_problems(diff.changes, identities, head, writer, is_owner), '[]');
        END IF;
    END IF;
    IF is_sourced THEN
        claims := fs.call_claims(new_tx, fact_count, numbers, types, is_identity, ids, entity_kinds, entity_attributes,
                                 entity_keys, fact_entities, fact_attributes, fact_values, sourcing);
        problems := problems || fs.claim_problems(claims, identities, restricted, is_owner);
        IF fs.is_kernel_entity(ids[sourcing.source_pos]) THEN
            problems := problems || jsonb_build_object('slot', sourcing.source_pos, 'code', 'bad_source');
        END IF;
    END IF;
    IF problems <> '[]' THEN
        RETURN json_build_object('head', head, 'ids', ids, 'problems', problems);
    END IF;

    -- 4. Rank a source's claims against the others, and store the outcome (45_sourced.sql).
    IF is_sourced THEN
        RETURN fs.write_claims(writer, head, new_tx, dry_run, fact_count, ids, new_keys, identities,
                               ARRAY(SELECT c FROM unnest(claims) c WHERE NOT is_direct), diff.changes, sourcing);
    END IF;
    -- 5. Or store a plain call, which always takes effect and so needs no ranking.
    RETURN fs.write_plain(writer, head, new_tx, dry_run, is_revert, 'x' = ANY (entity_kinds), has_sources AND may_redate,
                          ids, reused, diff);
END $$;

-- Stores the changes of a plain call, and returns the reply. `names_tx` says that the call uses tmp:tx.
CREATE OR REPLACE FUNCTION fs.write_plain(
    writer bigint, head bigint, new_tx bigint, dry_run boolean, is_revert boolean, names_tx boolean, may_redate boolean,
    ids bigint[], reused bigint[], diff fs.diff
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    changes  fs.change[] := diff.changes;
    cited    bigint[];
    replaced json;
    stamped  timestamptz;
BEGIN
    -- Write nothing if the call only describes this transaction and the new evidence that it cites.
    IF names_tx AND NOT (diff.touches_old OR is_revert) THEN
        cited := ARRAY(SELECT v_ref FROM unnest(changes) WHERE e = new_tx AND v_ref > head);
        IF NOT EXISTS (SELECT FROM unnest(changes)
                       WHERE e <> new_tx AND (v_ref IS NOT NULL OR e NOT IN (SELECT unnest(cited)))) THEN
            changes := NULL;
        END IF;
    END IF;
    IF changes IS NULL THEN
        RETURN json_build_object('head', head, 'ids', ids);
    END IF;

    IF diff.retracts THEN
        SELECT json_build_array(array_agg(e), array_agg(a),
                                array_agg(fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)))
        INTO replaced FROM unnest(changes) WHERE n IS NULL HAVING count(*) > 0;
    END IF;
    IF NOT dry_run THEN
        IF diff.touches_old THEN
            IF EXISTS (SELECT FROM fs.attribute t WHERE t.e = ANY (ids)) THEN
                changes := changes || fs.evolve_attributes(changes);
                diff.retracts := true;
            END IF;
        END IF;
        stamped := fs.append(new_tx, writer, changes, diff.retracts);
        IF may_redate AND diff.touches_old AND NOT is_revert THEN
            PERFORM fs.settle_redated(changes, head, writer);
        END IF;
    END IF;
    RETURN json_build_object('head', head, 'ids', ids, 'logged', diff.logged, 'replaced', replaced,
                             'returned', array_remove(reused, NULL),
                             'tx', CASE WHEN NOT dry_run THEN new_tx END, 'at', stamped);
END $$;

-- The way in: authorizes the caller, takes the writer lock, tests the guard and calls fs.transact.
-- `revision` is that of the vocabulary the caller checked against; NULL accepts any.
CREATE OR REPLACE FUNCTION factstore.write(
    revision bigint, dry_run boolean, idents text[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[],
    fact_entities integer[], fact_attributes integer[], fact_values text[], fact_asserts boolean[],
    was_facts integer[] DEFAULT '{}', was_values text[] DEFAULT '{}',
    guard_basis bigint DEFAULT NULL, guard_idents text[] DEFAULT '{}', guard_entities bigint[] DEFAULT '{}',
    -- For claims: the fields of fs.sourcing. fact_kinds then replaces fact_asserts.
    fact_kinds text[] DEFAULT NULL, source_slot integer DEFAULT NULL, issued_at timestamptz DEFAULT NULL,
    series text DEFAULT NULL, valid_from timestamptz[] DEFAULT NULL, withdraws integer[] DEFAULT NULL
) RETURNS json LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller   record := fs.authorize('{writer,owner}');
    head     bigint;
    sourcing fs.sourcing;
    outcome  json;
BEGIN
    IF fact_kinds IS NOT NULL THEN
        sourcing := ROW(source_slot, issued_at, series, fact_kinds::fs.claim_kind[], valid_from, withdraws);
        fact_asserts := fs.plain_ops(sourcing, fact_values, cardinality(entity_kinds));
    END IF;
    -- The same array is read both by unnest and by subscript, which must agree.
    IF array_dims(entity_kinds) <> format('[1:%s]', cardinality(entity_kinds))
       OR array_dims(fact_entities) <> format('[1:%s]', cardinality(fact_entities))
       OR ROW(array_dims(entity_attributes), array_dims(entity_keys), array_dims(fact_attributes),
              array_dims(fact_values), array_dims(fact_asserts)) IS DISTINCT FROM
          ROW(array_dims(entity_kinds), array_dims(entity_kinds), array_dims(fact_entities),
              array_dims(fact_entities), array_dims(fact_entities))
       OR num_nulls(dry_run, idents, entity_kinds, fact_entities) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'The arrays of a call must be flat and of matching lengths.';
    END IF;
    head := fs.lock_for_writing();
    PERFORM FROM fs.store s WHERE s.revision <> write.revision OR s.due_at <= statement_timestamp();
    IF FOUND THEN
        IF (SELECT s.revision <> write.revision FROM fs.store s) THEN
            RETURN '{"stale": true}';
        END IF;
        head := coalesce(fs.settle_due(), head);
    END IF;
    IF guard_basis < head THEN
        -- A revert takes keys away, so a new ref to one of its entities matters too.
        IF fs.guard_is_broken(guard_basis, guard_idents, guard_entities, 'fs/reverts' = ANY (idents)) THEN
            RETURN '{"guard_broken": true}';
        END IF;
    END IF;
    outcome := fs.transact(caller.actor, caller.kind = 'owner', head, dry_run, idents, entity_kinds, entity_attributes,
                           entity_keys, fact_entities, fact_attributes, fact_values, fact_asserts,
                           was_facts, was_values, sourcing);
    -- A revert was planned before the lock was taken, so settle the claims that were made in between.
    IF guard_basis < head AND 'fs/reverts' = ANY (idents) THEN
        IF outcome->>'tx' IS NOT NULL AND EXISTS (SELECT FROM fs.reading) THEN
            PERFORM fs.settle(fs.with_dependents(fs.pairs_in(ARRAY(SELECT id FROM fs.tx
                                                                   WHERE id > guard_basis AND id <= head))),
                              caller.actor);
        END IF;
    END IF;
    RETURN outcome;
END $$;

-- factstore.write and a commit, which is what the SDK calls. Postgres sends a function's result before it commits,
-- so a client that stopped reading would keep the writer lock. A procedure can commit first.
CREATE OR REPLACE PROCEDURE factstore.transact(
    revision bigint, dry_run boolean, idents text[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[],
    fact_entities integer[], fact_attributes integer[], fact_values text[], fact_asserts boolean[],
    was_facts integer[], was_values text[], guard_basis bigint, guard_idents text[], guard_entities bigint[],
    INOUT outcome json DEFAULT NULL
) LANGUAGE plpgsql AS $$
BEGIN
    outcome := factstore.write(revision, dry_run, idents, entity_kinds, entity_attributes, entity_keys,
                               fact_entities, fact_attributes, fact_values, fact_asserts, was_facts, was_values,
                               guard_basis, guard_idents, guard_entities);
    COMMIT;
END $$;

-- The same for a call that has a source or withdraws claims.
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
