-- The write path: one set-based call. The SDK checks first, to give good messages; everything
-- that an invariant rests on is checked again here, so plain SQL gains nothing.
--
-- A call lists each attribute and each entity once, and its facts refer to them by position.
--
--   idents             the attributes
--   entity_kinds       i: an ID.  t: a temporary ID.  x: this transaction.
--                      l: a lookup.  c: a lookup that creates its entity if it finds none.
--   entity_attributes  for a lookup, its attribute's position
--   entity_keys        the ID, or the lookup's value
--   fact_*             one element per fact; a ref's value is its entity's position
--   was_facts          the positions of facts that have a `was`, and was_values what they expect
--   sourcing           NULL for a plain call. 43_call_claims.sql and 45_sourced.sql take the others further.
--
-- Plans are made once per connection, often on an empty store. Every table is therefore reached by a
-- LATERAL index probe or a forced hash join, and no two arrays are joined, so no plan can turn quadratic.
-- Arrays are unnested in select lists, which stream in order; FROM would copy them first.

-- An entity and an attribute as one number, which is quicker to hash. Two pairs that shared one would only
-- count as crowded, but none do below a trillion entities.
CREATE OR REPLACE FUNCTION fs.pair(e bigint, a integer) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT (e << 23) + a $$;

-- A call's facts with typed values, by entity: those among the crowded pairs, or else the rest.
-- Facts whose entity was not found are left out, and a ref to such an entity is 0.
CREATE OR REPLACE FUNCTION fs.typed_facts(
    head bigint, stated integer, numbers integer[], types fs.value_type[], is_many boolean[], is_identity boolean[],
    ids bigint[], fact_entities integer[], fact_attributes integer[], fact_values text[],
    fact_asserts boolean[], crowded_pairs bigint[], crowded boolean
) RETURNS TABLE (
    n integer, e bigint, a integer, many boolean, asserts boolean,
    v_string text, v_decimal numeric, v_boolean boolean, v_date date, v_instant timestamptz, v_ref bigint
) LANGUAGE sql STABLE AS $$
    SELECT f.n, f.e, numbers[f.k], is_many[f.k], f.asserts, v.*,
           CASE WHEN types[f.k] IS DISTINCT FROM 'ref' THEN NULL
                WHEN f.n <= stated THEN coalesce(ids[f.v::integer], fs.refuse_value('ref')::bigint)
                WHEN f.v::bigint BETWEEN 1 AND head THEN f.v::bigint
                ELSE fs.refuse_value('ref')::bigint END
    FROM (
        SELECT CASE WHEN n <= stated THEN n ELSE stated + slot END AS n, ids[slot] AS e, k, v, asserts
        FROM (SELECT generate_series(1, cardinality(fact_entities)) AS n, unnest(fact_entities) AS slot,
                     unnest(fact_attributes) AS k, unnest(fact_values) AS v, unnest(fact_asserts) AS asserts) u
        WHERE ids[slot] IS DISTINCT FROM 0 AND asserts IS NOT NULL
          AND crowded = (crowded_pairs <> '{}' AND fs.pair(ids[slot], numbers[k]) IN (SELECT unnest(crowded_pairs)))
        ORDER BY 2 OFFSET 0  -- in this order they fill the index on (e, a) densely
    ) f, fs.typed(types[f.k], is_identity[f.k], f.v) v
    OFFSET 0
$$;

-- What the uncrowded facts of a large call change. One pass over the index and a hash join take the
-- place of a probe for each fact. At worst it reads every value of the call's entities, once.
CREATE OR REPLACE FUNCTION fs.compare_in_one_pass(
    head bigint, stated integer, numbers integer[], types fs.value_type[], is_many boolean[], is_identity boolean[],
    ids bigint[], fact_entities integer[], fact_attributes integer[], fact_values text[],
    fact_asserts boolean[], crowded_pairs bigint[],
    OUT changes fs.change[], OUT logged integer[], OUT retracts boolean, OUT touches_old boolean
) LANGUAGE plpgsql SET enable_nestloop = off SET enable_mergejoin = off AS $$
DECLARE
    wanted integer[] := ARRAY(SELECT numbers[k] FROM (SELECT DISTINCT unnest(fact_attributes[:stated]) AS k) u);
BEGIN
    SELECT array_agg(ROW(f.n, f.e, f.a, NULL, f.v_string, f.v_decimal, f.v_boolean, f.v_date, f.v_instant, f.v_ref)::fs.change)
               FILTER (WHERE f.asserts)
           || array_agg(ROW(CASE WHEN NOT f.asserts THEN f.n END, l.e, l.a, l.ctid,
                            l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant, l.v_ref)::fs.change)
               FILTER (WHERE l.e IS NOT NULL),
           array_agg(f.n), count(l.e) > 0, coalesce(bool_or(f.e <= head), false)
    INTO changes, logged, retracts, touches_old
    FROM fs.typed_facts(head, stated, numbers, types, is_many, is_identity, ids,
                        fact_entities, fact_attributes, fact_values, fact_asserts, crowded_pairs, false) f
    LEFT JOIN fs.live l ON l.e = ANY (ids) AND l.a = ANY (wanted) AND l.e = f.e AND l.a = f.a
        AND (NOT f.many OR coalesce(l.v_string = f.v_string, l.v_ref = f.v_ref, l.v_decimal = f.v_decimal,
                                    l.v_instant = f.v_instant, l.v_date = f.v_date, l.v_boolean = f.v_boolean))
    WHERE f.v_ref IS DISTINCT FROM 0
        AND f.asserts <> coalesce(l.v_string = f.v_string, l.v_ref = f.v_ref, l.v_decimal = f.v_decimal,
                                  l.v_instant = f.v_instant, l.v_date = f.v_date, l.v_boolean = f.v_boolean, false);
END $$;

CREATE OR REPLACE FUNCTION fs.transact(
    writer bigint, is_owner boolean, head bigint, dry_run boolean, idents text[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[],
    fact_entities integer[], fact_attributes integer[], fact_values text[], fact_asserts boolean[],
    was_facts integer[], was_values text[], sourcing fs.sourcing
) RETURNS json LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET jit = off SET work_mem = '64MB' SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
DECLARE
    stated      integer := cardinality(fact_entities);
    is_revert   boolean := 'fs/reverts' = ANY (idents);
    is_sourced  boolean := sourcing.kinds IS NOT NULL;
    has_sources boolean;          -- whether the store has any
    may_redate  boolean;
    numbers     integer[];        -- these four run parallel to idents
    types       fs.value_type[];
    is_many     boolean[];
    is_identity boolean[];
    identities  integer[];
    restricted  integer[];
    states_keys boolean;          -- whether a fact of the call's own is about an identity
    ids         bigint[];         -- parallel to entity_kinds; 0 where nothing was found
    new_tx      bigint := head + 1;
    new_slot    integer;
    returning_to bigint[];        -- for each slot, the entity to which its key comes back
    once_lost   integer[];
    new_keys    bigint[];
    claims      fs.made_claim[];
    changes     fs.change[];
    problems    jsonb := '[]';
    crowded     bigint[];         -- the pairs that have several facts in the call
    keys_may_clash boolean;
    may_be_erased  boolean;
    logged      integer[];
    replaced    json;
    retracts    boolean;
    touches_old boolean;
    cited       bigint[];
    stamped     timestamptz;
BEGIN
    IF stated > 500000 AND NOT is_revert THEN
        RAISE program_limit_exceeded USING MESSAGE = 'A transaction takes at most 500,000 facts.';
    END IF;

    SELECT array_agg(t.id), array_agg(t.type), array_agg(t.many), array_agg(t.is_identity),
           array_agg(t.id) FILTER (WHERE t.is_identity),
           array_agg(t.id) FILTER (WHERE t.ident LIKE 'fs/%' OR t.owner_only OR t.replaced_by IS NOT NULL),
           bool_or(t.role IN ('issued_at', 'evidence')), EXISTS (SELECT FROM fs.reading)
    INTO numbers, types, is_many, is_identity, identities, restricted, may_redate, has_sources
    FROM (SELECT unnest(idents) AS ident) u, LATERAL (SELECT * FROM fs.attribute WHERE ident = u.ident OFFSET 0) t;
    IF coalesce(cardinality(numbers), 0) <> cardinality(idents) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'An attribute is not registered.';
    END IF;
    states_keys := fact_attributes && array_positions(is_identity, true);

    -- Resolve entities against the store as it is. NULL marks those to create.
    ids := ARRAY(
        SELECT coalesce(CASE
            WHEN u.kind = 'i' THEN CASE WHEN u.key::bigint BETWEEN 1 AND head THEN u.key::bigint END
            WHEN u.kind NOT IN ('l', 'c') THEN NULL
            WHEN is_identity[u.k] IS NOT TRUE THEN fs.refuse_value('ref')::bigint
            WHEN types[u.k] = 'string' THEN (
                SELECT l.e FROM fs.live l
                WHERE l.a = numbers[u.k] AND l.v_string = fs.identity_string(u.key) AND l.a < 2000000 AND fs.is_short(l.v_string))
            ELSE fs.rare_lookup(numbers[u.k], types[u.k], u.key)
        END, CASE WHEN u.kind IN ('t', 'c') THEN NULL ELSE 0 END)
        FROM (SELECT unnest(entity_kinds) AS kind, unnest(entity_attributes) AS k, unnest(entity_keys) AS key) u);
    IF (has_sources OR is_sourced) AND array_position(ids, NULL) IS NOT NULL THEN
        new_keys := array_fill(NULL::bigint, ARRAY[cardinality(ids)]);
        -- Most keys have never been lost, and need no search.
        once_lost := ARRAY(SELECT key FROM unnest(identities) key WHERE key >= 2000000 OR (
            SELECT true FROM fs.ended WHERE a = key AND a < 2000000 AND fs.is_short(v_string)
            UNION ALL SELECT true FROM fs.claim WHERE a = key AND a < 2000000 AND fs.is_short(v_string) LIMIT 1));
    END IF;
    IF once_lost <> '{}' THEN
        returning_to := ARRAY(
            SELECT CASE WHEN u.e IS NULL AND u.kind = 'c' AND numbers[u.k] = ANY (once_lost) THEN (
                SELECT f.e FROM fs.former_holders(numbers[u.k], types[u.k], u.key) f (e)
                WHERE fs.takes_key_back(f.e, numbers[u.k], is_sourced, ids[sourcing.source_slot]) LIMIT 1) END
            FROM (SELECT unnest(ids) AS e, unnest(entity_kinds) AS kind, unnest(entity_attributes) AS k,
                         unnest(entity_keys) AS key) u);
    END IF;
    FOREACH new_slot IN ARRAY array_positions(ids, NULL) LOOP
        ids[new_slot] := coalesce(returning_to[new_slot], new_tx);
        new_tx := new_tx + (ids[new_slot] = new_tx)::integer;
        CONTINUE WHEN entity_kinds[new_slot] = 't';
        IF is_sourced THEN
            new_keys[new_slot] := fs.pair(ids[new_slot], numbers[entity_attributes[new_slot]]);
        END IF;
        -- A lookup that creates its entity asserts its key: one more fact, numbered past the call's own.
        fact_entities := array_append(fact_entities, new_slot);
        fact_attributes := array_append(fact_attributes, entity_attributes[new_slot]);
        fact_values := array_append(fact_values, entity_keys[new_slot]);
        fact_asserts := array_append(fact_asserts, true);
    END LOOP;
    IF 'x' = ANY (entity_kinds) THEN
        ids[array_position(entity_kinds, 'x')] := new_tx;
    END IF;
    IF 0::bigint = ANY (ids) THEN
        problems := (SELECT jsonb_agg(jsonb_build_object('slot', slot, 'code', 'not_found')) FROM unnest(array_positions(ids, 0)) slot);
    END IF;

    SELECT ARRAY(SELECT fs.pair(ids[slot], numbers[k]) FROM (SELECT unnest(fact_entities) AS slot, unnest(fact_attributes) AS k) u
                 GROUP BY 1 HAVING count(*) > 1),
           -- The keys of lookups have no holder, so alone they can clash only with each other.
           states_keys OR EXISTS (
               SELECT FROM (SELECT unnest(fact_attributes[stated + 1:]) AS k, unnest(fact_values[stated + 1:]) AS key) u
               GROUP BY k, CASE WHEN types[k] = 'string' THEN fs.identity_string(key) END HAVING count(*) > 1),
           EXISTS (SELECT FROM fs.erased_identity WHERE a = ANY (identities))
    INTO crowded, keys_may_clash, may_be_erased;

    -- Most facts are alone on their entity and attribute, and meet at most one live value.
    -- Before version 17, the one pass would start afresh for every pairing of an entity and an attribute.
    IF stated >= 200 AND new_tx - head < cardinality(ids) / 2 AND current_setting('server_version_num')::integer >= 170000 THEN
        SELECT * INTO changes, logged, retracts, touches_old
        FROM fs.compare_in_one_pass(head, stated, numbers, types, is_many, is_identity, ids,
                                    fact_entities, fact_attributes, fact_values, fact_asserts, crowded);
    ELSE
        -- `met` is that value as its retraction, which has a place in the call only if the value is the fact's own.
        SELECT array_agg(ROW(n, e, a, NULL, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)::fs.change)
                   FILTER (WHERE asserts)
               || array_agg(met) FILTER (WHERE (met).e IS NOT NULL),
               array_agg(n), array_agg(met) FILTER (WHERE (met).e IS NOT NULL) IS NOT NULL, coalesce(bool_or(e <= head), false)
        INTO changes, logged, retracts, touches_old
        FROM (
            SELECT f.*, CASE WHEN f.e <= head THEN (
                SELECT ROW(CASE WHEN same.yes THEN f.n END, l.e, l.a, l.ctid,
                           l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant, l.v_ref)::fs.change
                FROM fs.live l, LATERAL (SELECT coalesce(
                    l.v_string = f.v_string, l.v_ref = f.v_ref, l.v_decimal = f.v_decimal, l.v_instant = f.v_instant,
                    l.v_date = f.v_date, l.v_boolean = f.v_boolean)) same (yes)
                WHERE l.e = f.e AND l.a = f.a AND (NOT f.many OR same.yes)
            ) END AS met
            FROM fs.typed_facts(head, stated, numbers, types, is_many, is_identity, ids,
                                fact_entities, fact_attributes, fact_values, fact_asserts, crowded, false) f
            OFFSET 0
        ) compared
        WHERE asserts = ((met).n IS NULL) AND v_ref IS DISTINCT FROM 0;
    END IF;

    IF crowded <> '{}' THEN
        -- The others are laid beside all the live values they touch, to keep what differs.
        WITH input AS MATERIALIZED (
            SELECT * FROM fs.typed_facts(head, stated, numbers, types, is_many, is_identity, ids,
                                         fact_entities, fact_attributes, fact_values, fact_asserts, crowded, true)
        ), by_value AS (
            SELECT e, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref, bool_or(many) AS many,
                   min(n) FILTER (WHERE asserts) AS assertion, min(n) FILTER (WHERE NOT asserts) AS retraction,
                   min(live_row) AS live_row
            FROM (
                SELECT e, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref, many, n, asserts, NULL::tid AS live_row
                FROM input WHERE v_ref IS DISTINCT FROM 0
                UNION ALL
                SELECT t.e, t.a, l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant, l.v_ref, t.many, NULL, NULL, l.live_row
                FROM (SELECT DISTINCT e, a, many FROM input WHERE e <= head) t,
                     LATERAL (SELECT *, ctid AS live_row FROM fs.live WHERE e = t.e AND a = t.a OFFSET 0) l
            ) both_sides
            GROUP BY e, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref
        ), judged AS (
            SELECT *, CASE WHEN live_row IS NULL THEN assertion IS NOT NULL
                           ELSE assertion IS NULL AND (retraction IS NOT NULL OR (NOT many AND rivals > 0)) END AS is_change
            FROM (SELECT *, count(assertion) OVER (PARTITION BY e, a) AS rivals FROM by_value) counted
        )
        SELECT changes || array_agg(ROW(coalesce(assertion, retraction), e, a, live_row, v_string, v_decimal, v_boolean,
                                        v_date, v_instant, v_ref)::fs.change) FILTER (WHERE is_change),
               logged || array_agg(coalesce(assertion, retraction))
                   FILTER (WHERE is_change AND coalesce(assertion, retraction) IS NOT NULL),
               retracts OR coalesce(bool_or(is_change AND live_row IS NOT NULL), false),
               touches_old OR coalesce(bool_or(is_change AND e <= head), false),
               problems || coalesce(jsonb_agg(jsonb_build_object(
                   'n', assertion, 'retraction', retraction, 'e', e, 'a', a,
                   'code', CASE WHEN retraction IS NULL THEN 'two_values' ELSE 'both_ways' END)
               ) FILTER (WHERE assertion IS NOT NULL AND (retraction IS NOT NULL OR (NOT many AND rivals > 1))), '[]')
        INTO changes, logged, retracts, touches_old, problems
        FROM judged;
    END IF;

    IF cardinality(was_facts) > 0 THEN
        SELECT problems || coalesce(jsonb_agg(jsonb_build_object('n', w.n, 'code', 'was', 'current',
                   fs.as_text(l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant, l.v_ref))), '[]')
        INTO problems
        FROM (SELECT n, v, fact_attributes[n] AS k, ids[fact_entities[n]] AS e FROM unnest(was_facts, was_values) u (n, v)) w
        LEFT JOIN LATERAL (SELECT * FROM fs.live WHERE e = w.e AND a = numbers[w.k] OFFSET 0) l ON true
        WHERE w.e <> 0 AND CASE
            WHEN w.v IS NULL THEN l.e IS NOT NULL
            WHEN types[w.k] = 'ref' THEN l.v_ref IS DISTINCT FROM ids[w.v::integer] AND ids[w.v::integer] IS DISTINCT FROM 0
            ELSE (SELECT (l.v_string, l.v_decimal, l.v_boolean, l.v_date, l.v_instant)
                         IS DISTINCT FROM (v.v_string, v.v_decimal, v.v_boolean, v.v_date, v.v_instant)
                  FROM fs.typed(types[w.k], is_identity[w.k], w.v) v)
        END;
    END IF;
    IF changes IS NOT NULL AND identities IS NOT NULL THEN
        IF keys_may_clash AND NOT is_sourced THEN
            problems := problems || coalesce(fs.identity_problems(changes, identities, stated), '[]');
        END IF;
        IF may_be_erased THEN
            problems := problems || coalesce(fs.erased_problems(changes, identities), '[]');
        END IF;
    END IF;
    IF changes IS NOT NULL AND restricted IS NOT NULL THEN
        problems := problems || coalesce(fs.restriction_problems(changes, restricted, writer, is_owner, new_tx), '[]');
    END IF;
    IF touches_old THEN
        IF states_keys OR EXISTS (SELECT FROM fs.tx WHERE id = ANY (ids)) THEN
            problems := problems || coalesce(fs.seal_problems(changes, identities, head, writer, is_owner), '[]');
        END IF;
    END IF;
    IF is_sourced THEN
        claims := fs.call_claims(new_tx, stated, numbers, types, is_identity, ids,
                                 entity_kinds, entity_attributes, entity_keys,
                                 fact_entities, fact_attributes, fact_values, sourcing);
        problems := problems || fs.claim_problems(claims, identities, restricted, is_owner);
        IF fs.is_of_the_kernel(ids[sourcing.source_slot]) THEN
            problems := problems || jsonb_build_object('slot', sourcing.source_slot, 'code', 'bad_source');
        END IF;
    END IF;
    IF problems <> '[]' THEN
        RETURN json_build_object('head', head, 'ids', ids, 'problems', problems);
    ELSIF is_sourced THEN
        RETURN fs.write_claims(writer, head, new_tx, dry_run, stated, ids, new_keys, identities,
                               ARRAY(SELECT c FROM unnest(claims) c WHERE NOT is_direct), changes, sourcing);
    END IF;

    -- Provenance alone is no change: facts about this transaction, and the plain values of a new
    -- entity that only it refers to.
    IF NOT (touches_old OR is_revert) AND 'x' = ANY (entity_kinds) THEN
        cited := ARRAY(SELECT v_ref FROM unnest(changes) WHERE e = new_tx AND v_ref > head);
        IF NOT EXISTS (SELECT FROM unnest(changes)
                       WHERE e <> new_tx AND (v_ref IS NOT NULL OR e NOT IN (SELECT unnest(cited)))) THEN
            changes := NULL;
        END IF;
    END IF;
    IF changes IS NULL THEN
        RETURN json_build_object('head', head, 'ids', ids);
    END IF;

    IF retracts THEN
        SELECT json_build_array(array_agg(e), array_agg(a),
                                array_agg(fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)))
        INTO replaced FROM unnest(changes) WHERE n IS NULL HAVING count(*) > 0;
    END IF;
    IF NOT dry_run THEN
        IF touches_old THEN
            IF EXISTS (SELECT FROM fs.attribute t WHERE t.e = ANY (ids)) THEN
                changes := changes || fs.evolve_attributes(changes);
                retracts := true;
            END IF;
        END IF;
        stamped := fs.append(new_tx, writer, changes, retracts);
        IF has_sources AND may_redate AND touches_old AND NOT is_revert THEN
            PERFORM fs.follow_dates(changes, head, writer);
        END IF;
    END IF;
    RETURN json_build_object('head', head, 'ids', ids, 'logged', logged, 'replaced', replaced,
                             'returned', array_remove(returning_to, NULL),
                             'tx', CASE WHEN NOT dry_run THEN new_tx END, 'at', stamped);
END $$;

-- `revision` is that of the vocabulary the caller checked against; NULL accepts any.
CREATE OR REPLACE FUNCTION factstore.write(
    revision bigint, dry_run boolean, idents text[],
    entity_kinds "char"[], entity_attributes integer[], entity_keys text[],
    fact_entities integer[], fact_attributes integer[], fact_values text[], fact_asserts boolean[],
    was_facts integer[] DEFAULT '{}', was_values text[] DEFAULT '{}',
    guard_basis bigint DEFAULT NULL, guard_idents text[] DEFAULT '{}', guard_entities bigint[] DEFAULT '{}',
    -- In place of fact_asserts, and as in fs.sourcing.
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
    -- A revert was planned without the claims that have been made since.
    IF guard_basis < head AND 'fs/reverts' = ANY (idents) THEN
        IF outcome->>'tx' IS NOT NULL AND EXISTS (SELECT FROM fs.reading) THEN
            PERFORM fs.settle(fs.with_dependents(fs.pairs_in(ARRAY(SELECT id FROM fs.tx
                                                                   WHERE id > guard_basis AND id <= head))),
                              caller.actor);
        END IF;
    END IF;
    RETURN outcome;
END $$;

-- Postgres sends a function's result before it commits, so a client that stopped reading would
-- keep the writer lock. A procedure can commit first.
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
