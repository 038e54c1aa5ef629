-- Settling: changing the current values to match the winning claims. A change of winner is logged like any other
-- change, so the present stays the plain fold of the log.

-- These pairs, and the others whose winners depend on them: the pairs of a whole's parts, and those whose claims
-- take their time from one of these dates or citations.
CREATE OR REPLACE FUNCTION fs.with_dependents(pairs bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET jit = off SET work_mem = '256MB' AS $$
DECLARE
    evidence integer := fs.with_role('evidence');
    dating   integer := fs.with_role('issued_at');
    part_of  integer := fs.with_role('part_of');
    keys     integer[] := ARRAY(SELECT id FROM fs.attribute WHERE is_identity ORDER BY id);
BEGIN
    IF NOT EXISTS (SELECT FROM fs.reading ORDER BY tx) THEN
        RETURN pairs;
    END IF;
    pairs := pairs || fs.pairs_in(ARRAY(
        SELECT citing
        FROM unnest(fs.transactions_citing(ARRAY(SELECT fs.pair_entity(p) FROM unnest(pairs) p
                                        WHERE fs.pair_attribute(p) = dating))) citing
        WHERE (SELECT issued_at FROM fs.reading WHERE tx = citing) IS NULL
        UNION SELECT fs.pair_entity(p) FROM unnest(pairs) p WHERE fs.pair_attribute(p) = evidence));
    -- A list of parts is a claim about the whole, under the parts' key.
    RETURN pairs || fs.pairs_on(fs.unlisted_among(ARRAY(
        SELECT fs.pair_entity(p) FROM unnest(pairs) p WHERE fs.pair_attribute(p) = part_of
        UNION
        SELECT part.e FROM (SELECT DISTINCT fs.pair_entity(p) AS e FROM unnest(pairs) p
                            WHERE fs.pair_attribute(p) = ANY (keys)) whole,
        LATERAL (SELECT e FROM fs.span WHERE a = part_of AND v_ref = whole.e AND fs.is_ref(a)
                 UNION ALL SELECT e FROM fs.claim WHERE a = part_of AND v_ref = whole.e AND fs.is_ref(a) OFFSET 0) part)));
END $$;

-- Each group in these pairs, with its current value (`held`) and its winning one (`wanted`). `step` is NULL if they
-- agree, and else assert, retract or in_use. in_use is for a value with no claim that must stay, because it identifies
-- or describes an entity that the transaction `by_tx` uses. Otherwise `by_tx` made the deciding claim.
CREATE OR REPLACE FUNCTION fs.settlement(pairs bigint[], context fs.context)
RETURNS TABLE (
    e bigint, a integer, group_key text, wanted text, held text, live_row tid, step text, by_tx bigint, source bigint, n integer
) LANGUAGE plpgsql STABLE
-- An OFFSET 0 around the probes keeps a hash join from moving in among them, where it would be made afresh for each.
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_nestloop = off
SET enable_mergejoin = off SET enable_memoize = off SET jit = off SET work_mem = '256MB'
SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
#variable_conflict use_column
DECLARE
    void       bigint[] := context.void;
    many       integer[];
    keys       integer[];
    refs       integer[];
    kernel integer[];
BEGIN
    SELECT array_agg(t.id) FILTER (WHERE t.many), coalesce(array_agg(t.id) FILTER (WHERE t.is_identity), '{}'),
           array_agg(t.id) FILTER (WHERE fs.is_ref(t.id) AND t.role IS DISTINCT FROM 'bookkeeping'),
           array_agg(t.id) FILTER (WHERE t.ident LIKE 'fs/%')
    INTO many, keys, refs, kernel FROM (SELECT * FROM fs.attribute ORDER BY id) t;
    pairs := ARRAY(SELECT DISTINCT p FROM unnest(pairs) p WHERE fs.pair_attribute(p) <> ALL (kernel) ORDER BY p);

    RETURN QUERY
    WITH held AS (
        SELECT l.e, l.a, l.ctid AS live_row, text.v, fs.comparable(l.a, text.v) AS key,
               CASE WHEN l.a = ANY (many) THEN fs.group_key_of(fs.comparable(l.a, text.v)) ELSE '' END AS group_key
        FROM unnest(pairs) p,
             LATERAL (SELECT *, ctid FROM fs.live WHERE e = fs.pair_entity(p) AND a = fs.pair_attribute(p) OFFSET 0) l,
             LATERAL (SELECT fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v) text
        OFFSET 0
    ), compared AS MATERIALIZED (
        SELECT e, a, group_key, w.v AS wanted, h.v AS held, h.live_row, w.tx, w.source, w.n,
               w.key IS DISTINCT FROM h.key AS differs, w.v IS NULL AND w.is_ended_by_source IS NOT TRUE AS may_stay
        FROM fs.winners(pairs, context) w FULL JOIN held h USING (e, a, group_key)
    ), losing_key AS MATERIALIZED (
        SELECT e, (SELECT min(tx) FROM fs.span WHERE e = c.e AND a = ANY (keys)) AS keyed_tx  -- of its first key ever
        FROM compared c WHERE differs AND may_stay AND a = ANY (keys) GROUP BY e
    ), ref_attribute AS MATERIALIZED (
        SELECT ARRAY(SELECT id FROM unnest(refs) id
                     WHERE (SELECT true FROM fs.live WHERE a = id AND fs.is_ref(a) LIMIT 1)) AS numbers
    ), key_use AS (
        SELECT use.keyed AS e, use.tx, use.e = use.tx AS is_citation, use.e = use.keyed AND use.a = ANY (keys) AS is_key,
               use.tx >= use.keyed_tx AS is_later
        FROM (
            SELECT k.e AS keyed, k.keyed_tx, found.* FROM losing_key k, LATERAL (
                SELECT e, a, tx, ctid FROM fs.live WHERE e = k.e
                UNION ALL
                SELECT l.* FROM unnest((SELECT numbers FROM ref_attribute)) number,
                     LATERAL (SELECT e, a, tx, ctid FROM fs.live
                              WHERE a = number AND v_ref = k.e AND fs.is_ref(a) OFFSET 0) l
                OFFSET 0
            ) found OFFSET 0
        ) use
        WHERE NOT (use.e = use.tx AND use.tx IN (SELECT unnest(void)))
          AND NOT EXISTS (SELECT FROM compared c WHERE c.differs AND c.live_row = use.ctid)
        UNION ALL  -- a value that comes back is a use too
        SELECT k.e, c.tx, false, c.a = ANY (keys), true
        FROM losing_key k JOIN compared c ON c.e = k.e WHERE c.differs AND c.wanted IS NOT NULL
        UNION ALL
        SELECT k.e, c.tx, false, false, true
        FROM losing_key k JOIN compared c ON c.wanted = k.e::text WHERE c.differs AND c.a = ANY (refs)
        UNION ALL  -- and so is being a source, in a store that has no attribute for evidence
        SELECT k.e, r.tx, true, false, true
        FROM losing_key k, LATERAL (SELECT tx FROM fs.reading WHERE source = k.e OFFSET 0) r
        WHERE r.tx NOT IN (SELECT unnest(void))
    ), in_use AS (
        SELECT e, max(tx) AS tx, bool_or(is_citation) AS is_cited FROM key_use GROUP BY e
        HAVING bool_or(is_later) AND NOT bool_or(is_key)
    )
    SELECT c.e, c.a, c.group_key, c.wanted, c.held, c.live_row,
           CASE WHEN NOT c.differs THEN NULL
                WHEN c.wanted IS NOT NULL THEN 'assert'
                WHEN u.e IS NULL THEN 'retract' ELSE 'in_use' END,
           coalesce(u.tx, c.tx), c.source, c.n
    FROM compared c LEFT JOIN in_use u ON u.e = c.e AND c.differs AND c.may_stay AND (c.a = ANY (keys) OR u.is_cited);
END $$;

-- The changes that settle some pairs, and the sources of the values that they assert. A value that the pending call
-- claims keeps its position `n`. A pair is `blocked`, and stays as it is, if its winning key belongs to another entity.
CREATE OR REPLACE FUNCTION fs.settling_changes(
    pairs bigint[], context fs.context, OUT changes fs.change[], OUT sources bigint[], OUT blocked bigint[]
) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET jit = off SET work_mem = '256MB' AS $$
DECLARE
    direct integer[] := ARRAY(SELECT id FROM fs.attribute t WHERE role IS NOT NULL AND fs.is_always_direct(t));
BEGIN
    -- Attributes that are always written directly change only by a write or a revert.
    pairs := ARRAY(SELECT p FROM unnest(pairs) p WHERE fs.pair_attribute(p) <> ALL (direct));
    WITH step AS MATERIALIZED (
        SELECT s.*, v.* FROM fs.settlement(pairs, context) s, fs.from_text(s.a, s.wanted) v
        WHERE s.step IN ('assert', 'retract')
    ), taken AS MATERIALIZED (
        SELECT fs.pair(e, a) AS pair FROM (
            SELECT s.*, row_number() OVER (PARTITION BY a, fs.comparable(a, wanted) ORDER BY n, e DESC) AS nth FROM step s
            WHERE wanted IS NOT NULL AND (SELECT is_identity FROM fs.attribute WHERE id = s.a)
        ) s
        WHERE n IS NULL AND (nth > 1 OR (
            SELECT h.e IS NOT NULL AND fs.pair(h.e, s.a) NOT IN (SELECT fs.pair(e, a) FROM step WHERE wanted IS NULL)
            FROM fs.holder(s.a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) h))
    ), unblocked AS MATERIALIZED (
        SELECT * FROM step WHERE wanted IS NULL OR fs.pair(e, a) NOT IN (TABLE taken)
    )
    SELECT ARRAY(
        SELECT ROW(n, e, a, NULL, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)::fs.change
        FROM unblocked WHERE wanted IS NOT NULL
        UNION ALL
        SELECT ROW(NULL, e, a, live_row, old.v_string, old.v_decimal, old.v_boolean, old.v_date,
                   old.v_instant, old.v_ref)::fs.change
        FROM unblocked, fs.from_text(a, held) old WHERE live_row IS NOT NULL
    ), ARRAY(SELECT DISTINCT source FROM unblocked WHERE wanted IS NOT NULL AND source IS NOT NULL), ARRAY(TABLE taken)
    INTO changes, sources, blocked;
END $$;

-- Writes rows of fs.confirmed for the entity, attribute, transaction and kind of each of these.
CREATE OR REPLACE FUNCTION fs.confirm(entries fs.made_claim[]) RETURNS void
LANGUAGE plpgsql SET jit = off SET work_mem = '256MB' AS $$
BEGIN
    INSERT INTO fs.confirmed (bucket, tx, members, a, kinds)
    SELECT fs.bucket_of(e), tx, bit_or(fs.bit_of(e)), numbers, kinds FROM (
        SELECT e, tx, array_agg(a) AS numbers, string_agg(left(kind::text, 1), '') AS kinds
        FROM (SELECT DISTINCT ON (e, tx, a) e, tx, a, kind FROM unnest(entries) ORDER BY e, tx, a, kind) sorted
        GROUP BY e, tx
    ) shapes GROUP BY 1, 2, 4, 5;
END $$;

CREATE OR REPLACE FUNCTION fs.entry(e bigint, a integer, tx bigint, kind fs.claim_kind) RETURNS fs.made_claim
LANGUAGE sql IMMUTABLE AS $$ SELECT ROW(e, a, tx, kind, false, NULL, NULL, NULL, NULL, NULL, NULL)::fs.made_claim $$;

-- Schedules pairs to be settled at `until`. With NULL, they wait for `verify --repair`.
CREATE OR REPLACE FUNCTION fs.postpone(pairs bigint[], until timestamptz) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO fs.due SELECT DISTINCT unnest(pairs), until;
    UPDATE fs.store SET due_at = until WHERE cardinality(pairs) > 0 AND until < coalesce(due_at, 'infinity');
$$;

-- The facts by which a transaction cites some sources, if the store has an attribute for that.
CREATE OR REPLACE FUNCTION fs.citations(tx bigint, sources bigint[]) RETURNS fs.change[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT ROW(NULL, tx, evidence, NULL, NULL, NULL, NULL, NULL, NULL, source)::fs.change
                 FROM fs.with_role('evidence') evidence, (SELECT DISTINCT unnest(sources) AS source) cited
                 WHERE evidence IS NOT NULL)
$$;

-- Logs the changes that settle these pairs under `new_tx`, without adding that to fs.tx. Returns NULL if there are
-- none, and else the citations that the caller should append to finish the transaction.
CREATE OR REPLACE FUNCTION fs.log_settlement(pairs bigint[], new_tx bigint) RETURNS fs.change[]
LANGUAGE plpgsql SET jit = off SET work_mem = '256MB' AS $$
DECLARE
    context fs.context := fs.context_at();
    keys    integer[] := ARRAY(SELECT id FROM fs.attribute WHERE is_identity);
    batch   bigint[];
    settled record;
    sources bigint[];
BEGIN
    -- In batches, to bound the memory. Keys come last, since they stay for as long as other values use them.
    FOR batch IN
        SELECT array_agg(p) FROM (
            SELECT p, row_number() OVER (ORDER BY fs.pair_attribute(p) = ANY (keys), p) / 200000 AS batch_number
            FROM (SELECT DISTINCT unnest(pairs) AS p) u
        ) numbered GROUP BY batch_number ORDER BY batch_number
    LOOP
        settled := fs.settling_changes(batch, context);
        PERFORM fs.postpone(settled.blocked, NULL);
        CONTINUE WHEN settled.changes = '{}';
        PERFORM fs.append(new_tx, NULL, settled.changes, true, false);
        PERFORM fs.confirm(ARRAY(SELECT fs.entry(e, a, new_tx, 'derived') FROM unnest(settled.changes) GROUP BY e, a));
        sources := coalesce(sources, '{}') || settled.sources;
    END LOOP;
    RETURN CASE WHEN sources IS NOT NULL THEN fs.citations(new_tx, sources) END;
END $$;

-- Settles some pairs in a transaction of its own, and returns that, or NULL. The caller has the writer lock.
CREATE OR REPLACE FUNCTION fs.settle(pairs bigint[], writer bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    new_tx    bigint := (SELECT max(id) FROM fs.tx) + 1;
    citations fs.change[] := fs.log_settlement(pairs, new_tx);
BEGIN
    IF citations IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM fs.append(new_tx, writer, citations, false);
    RETURN new_tx;
END $$;

-- Settles the pairs whose time has come. It writes as the actor `admin`, since no caller asked for the change.
CREATE OR REPLACE FUNCTION fs.settle_due() RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    pairs bigint[];
BEGIN
    WITH done AS (DELETE FROM fs.due WHERE at <= statement_timestamp() RETURNING pair)
    SELECT array_agg(pair) INTO pairs FROM done;
    UPDATE fs.store SET due_at = (SELECT min(at) FROM fs.due);
    RETURN fs.settle(fs.with_dependents(pairs), (SELECT admin_actor FROM fs.store)) WHERE pairs IS NOT NULL;
END $$;

-- When the earliest value fell due that has not taken effect yet, or NULL.
CREATE OR REPLACE FUNCTION factstore.overdue() RETURNS timestamptz
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT due_at FROM fs.store WHERE due_at <= statement_timestamp());
END $$;

-- Settles whatever is due. Any login may call it, because it writes only what the claims already say.
CREATE OR REPLACE FUNCTION factstore.settle() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '5s' AS $$
BEGIN
    IF factstore.overdue() IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM fs.caller(), fs.lock_for_writing();
    RETURN fs.settle_due();
END $$;

-- Settles the pairs that are affected when `changes` give a source another date, or a transaction other evidence.
CREATE OR REPLACE FUNCTION fs.settle_redated(changes fs.change[], head bigint, writer bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    dating integer[] := ARRAY[fs.with_role('issued_at'), fs.with_role('evidence')];
    pairs  bigint[] := ARRAY(SELECT fs.pair(e, a) FROM unnest(changes) WHERE a = ANY (dating) AND e <= head);
BEGIN
    IF pairs = '{}' THEN
        RETURN;
    END IF;
    pairs := fs.with_dependents(pairs);
    IF (fs.caller()).kind <> 'owner' AND EXISTS (
        SELECT FROM fs.made_claims(ARRAY(SELECT p FROM unnest(pairs) p WHERE fs.pair_attribute(p) IN (
            SELECT id FROM fs.attribute WHERE owner_only)), 0, head) WHERE NOT is_direct
    ) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'Nothing was written. That source claims a value that only '
            'owners may write, so only an owner credential may change its date.';
    END IF;
    PERFORM fs.settle(pairs, writer);
END $$;
