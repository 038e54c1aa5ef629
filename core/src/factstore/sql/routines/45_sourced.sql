-- The fourth step of fs.transact: ranking and storing a call that has a source or withdraws claims. The call has been
-- compared with the store as if it were plain. fs.write_claims ranks those changes against the claims already there.

-- The parts that a call adds to fs.unlisted_part: those that it adds to an existing whole, those that its lists
-- leave out, and those that were put in their whole by no series.
CREATE OR REPLACE FUNCTION fs.unlisted_by(claims fs.made_claim[], changes fs.change[], head bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET enable_nestloop = off SET enable_mergejoin = off AS $$
DECLARE
    part_of integer := fs.with_role('part_of');
BEGIN
    RETURN ARRAY(
        WITH part AS MATERIALIZED (
            SELECT part.*, whole.e AS whole
            FROM (SELECT DISTINCT e FROM unnest(claims) WHERE kind = 'parts' AND e <= head) whole, LATERAL (
                SELECT e, tx, ended FROM fs.span WHERE a = part_of AND v_ref = whole.e AND fs.is_ref(a)
                UNION ALL SELECT e, tx, tx FROM fs.claim
                          WHERE a = part_of AND v_ref = whole.e AND fs.is_ref(a) OFFSET 0) part
        )
        SELECT e FROM unnest(changes) WHERE a = part_of AND (v_ref <= head OR e <= head)
        UNION
        SELECT e FROM part
        WHERE (e, whole) NOT IN (SELECT e, CASE WHEN a = part_of THEN v::bigint END FROM unnest(claims)
                                 WHERE a = part_of AND kind = 'stated')
           OR (ended IS NULL AND tx IN (SELECT tx FROM (SELECT DISTINCT tx FROM part) written
                                        WHERE (SELECT series FROM fs.reading r WHERE r.tx = written.tx) IS NULL)));
END $$;

-- The pairs in which a call's claims need ranking. Most don't: a claim of the current value changes nothing, and one
-- about a new entity has no competitor, unless that entity is a part of an existing whole.
CREATE OR REPLACE FUNCTION fs.contested_pairs(changes fs.change[], head bigint, context fs.context) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET enable_nestloop = off SET enable_mergejoin = off AS $$
DECLARE
    claims   fs.made_claim[] := context.pending;
    parts    bigint[] := context.unlisted || fs.unlisted_among(ARRAY(
        SELECT DISTINCT e FROM unnest(claims) WHERE e <= head AND (context.reading).series IS NOT NULL));
    changed  bigint[];
    replaced bigint[];
    since    bigint;
BEGIN
    SELECT array_agg(pair), array_agg(pair) FILTER (WHERE replaces) INTO changed, replaced FROM (
        SELECT fs.pair(e, a) AS pair,
               bool_or(n IS NULL) AND NOT (SELECT is_identity FROM fs.attribute WHERE id = a) AS replaces
        FROM unnest(changes) WHERE e <= head GROUP BY e, a
    ) u WHERE pair IN (SELECT fs.pair(e, a) FROM unnest(claims));
    -- A shortcut: no claim counts from later than it was written. So a source that is dated after a pair's last
    -- write wins there, and that pair's history need not be read.
    IF replaced IS NOT NULL THEN
        since := (SELECT id FROM fs.tx WHERE at < (SELECT counts_from FROM fs.dated(ARRAY[(context.reading).tx], context))
                  ORDER BY at DESC LIMIT 1);
    END IF;
    IF since IS NOT NULL THEN
        changed := ARRAY(SELECT unnest(changed) EXCEPT (
            SELECT unnest(replaced) EXCEPT SELECT fs.pair(e, a) FROM fs.made_claims(replaced, since, head)));
    END IF;

    RETURN changed || fs.pairs_on(parts) || ARRAY(
        SELECT fs.pair(e, a) FROM unnest(claims) c
        WHERE kind IN ('retracted', 'withdrawn') OR valid_from IS NOT NULL OR e IN (SELECT unnest(parts))
           OR (kind = 'blank' AND e <= head AND (SELECT true FROM fs.live l WHERE l.e = c.e AND l.a = c.a LIMIT 1)));
END $$;

-- Divides a call's claims into `entries` for fs.confirmed and `rows` for fs.claim, given all the changes it will log.
-- `outranked` lists the facts whose value will not be current.
CREATE OR REPLACE FUNCTION fs.claims_by_table(
    claims fs.made_claim[], changes fs.change[], contested bigint[], head bigint, new_tx bigint,
    OUT entries fs.made_claim[], OUT rows fs.made_claim[], OUT outranked integer[]
) LANGUAGE plpgsql STABLE SET enable_nestloop = off SET enable_mergejoin = off AS $$
DECLARE
    many      integer[] := ARRAY(SELECT id FROM fs.attribute t WHERE t.many ORDER BY id);
    many_keys integer[] := ARRAY(SELECT id FROM fs.attribute t WHERE t.many AND is_identity ORDER BY id);
    -- Outside these pairs, the current values will be exactly the call's, so its claims all go in fs.confirmed.
    uncertain bigint[] := contested || ARRAY(
        SELECT fs.pair(e, a) FROM unnest(claims)
        WHERE kind = 'retracted' OR (a = ANY (many) AND (e <= head OR kind = 'blank' OR a = ANY (many_keys))));
BEGIN
    IF uncertain = '{}' THEN
        entries := claims;
        RETURN;
    END IF;
    WITH claim AS MATERIALIZED (
        SELECT *, fs.pair(e, a) AS pair, fs.comparable(a, v) AS key,
               valid_from IS NULL AND kind NOT IN ('retracted', 'withdrawn') AS is_plain
        FROM unnest(claims) WHERE fs.pair(e, a) IN (SELECT unnest(uncertain))
    ), held AS MATERIALIZED (
        SELECT fs.pair(e, a) AS pair,
               fs.comparable(a, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)) AS key
        FROM (
            SELECT l.* FROM (SELECT DISTINCT unnest(uncertain) AS pair) u, LATERAL (
                SELECT e, a, ctid AS live_row, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref FROM fs.live
                WHERE e = fs.pair_entity(pair) AND a = fs.pair_attribute(pair) OFFSET 0) l
            UNION ALL
            SELECT e, a, live_row, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref FROM unnest(changes)
            WHERE live_row IS NULL AND fs.pair(e, a) IN (SELECT unnest(uncertain)) OFFSET 0
        ) l WHERE NOT EXISTS (SELECT FROM unnest(changes) gone WHERE gone.live_row = l.live_row)
    ), disagreeing AS MATERIALIZED (
        SELECT pair FROM (
            SELECT pair, key, is_plain, false AS is_held FROM claim WHERE kind IN ('stated', 'named')
            UNION ALL SELECT pair, key, false, true FROM held
        ) both_sides GROUP BY pair, key HAVING bool_or(is_held) <> bool_or(is_plain)
    ), confirmable AS MATERIALIZED (
        SELECT pair, min(kind) AS kind FROM claim WHERE is_plain GROUP BY pair
        HAVING min(kind) = max(kind) AND (min(kind) IN ('blank', 'parts') OR pair NOT IN (SELECT pair FROM disagreeing))
    ), logged AS (
        SELECT DISTINCT fs.pair(e, a) AS pair FROM unnest(changes)
        WHERE fs.pair(e, a) IN (SELECT unnest(uncertain))
    )
    SELECT ARRAY(SELECT fs.entry(fs.pair_entity(pair), fs.pair_attribute(pair), new_tx, coalesce(kind, 'derived'))
                 FROM confirmable FULL JOIN logged USING (pair)
                 UNION ALL SELECT c FROM unnest(claims) c WHERE fs.pair(e, a) NOT IN (SELECT unnest(uncertain))),
           ARRAY(SELECT ROW(e, a, tx, kind, false, v, valid_from, withdraws, NULL, NULL, n)::fs.made_claim FROM claim
                 WHERE NOT is_plain OR pair NOT IN (SELECT pair FROM confirmable)),
           ARRAY(SELECT n FROM claim c WHERE kind = 'stated' AND pair IN (SELECT unnest(contested))
                   AND NOT EXISTS (SELECT FROM held h WHERE h.pair = c.pair AND h.key = c.key))
    INTO entries, rows, outranked;
END $$;

CREATE OR REPLACE FUNCTION fs.store_claims(claims fs.made_claim[], moved_in bigint DEFAULT NULL) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO fs.claim (e, a, tx, kind, is_direct, valid_from, withdraws, moved_in,
                          v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)
    SELECT e, a, tx, kind, is_direct, valid_from, withdraws, moved_in, typed.*
    FROM unnest(claims), fs.from_text(a, v) typed ORDER BY e, a
$$;

-- The row of fs.reading for a call, and the standing transactions of the same reading, oldest first.
CREATE OR REPLACE FUNCTION fs.next_reading(
    new_tx bigint, source bigint, changes fs.change[], sourcing fs.sourcing, void bigint[],
    OUT reading fs.reading, OUT earlier bigint[]
) LANGUAGE plpgsql AS $$
DECLARE
    dating integer := fs.with_role('issued_at');
    dated  timestamptz := coalesce((SELECT v_instant FROM unnest(changes)
                                    WHERE e = source AND a = dating AND live_row IS NULL),
                                   (SELECT v_instant FROM fs.live WHERE e = source AND a = dating));
BEGIN
    SELECT array_agg(r.tx ORDER BY r.tx) FILTER (WHERE r.series IS NOT DISTINCT FROM sourcing.series), min(r.read_at)
    INTO earlier, reading.read_at FROM fs.reading r
    WHERE r.source = next_reading.source AND r.tx <> ALL (void)
      AND (r.issued_at IS NOT DISTINCT FROM sourcing.issued_at OR (sourcing.issued_at IS NULL AND r.issued_at = dated));
    reading := ROW(
        new_tx, source, sourcing.issued_at,
        coalesce(reading.read_at, greatest(clock_timestamp(), (SELECT max(at) FROM fs.tx) + interval '1 microsecond')),
        coalesce(
            (SELECT r.tiebreak FROM fs.reading r WHERE r.source = next_reading.source ORDER BY r.tx LIMIT 1),
            (SELECT fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) FROM (
                SELECT tx, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref FROM fs.live WHERE e = source
                UNION ALL SELECT new_tx, a, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref
                          FROM unnest(changes) WHERE e = source
             ) held WHERE (SELECT is_identity FROM fs.attribute WHERE id = a) ORDER BY tx, a LIMIT 1),
            fs.sortable(source)),
        sourcing.series);
END $$;

-- Ranks and stores a call's claims, and returns the reply. `claims` come from fs.call_claims, and `changes` are those
-- that the call would make if it were plain. `new_keys` is as in fs.transact.
CREATE OR REPLACE FUNCTION fs.write_claims(
    writer bigint, head bigint, new_tx bigint, dry_run boolean, fact_count integer, ids bigint[], new_keys bigint[],
    identities integer[], claims fs.made_claim[], changes fs.change[], sourcing fs.sourcing
) RETURNS json LANGUAGE plpgsql SET enable_nestloop = off SET enable_mergejoin = off AS $$
DECLARE
    source    bigint := ids[sourcing.source_pos];
    dating    integer := fs.with_role('issued_at');
    context   fs.context := fs.context_at();
    next      record;
    is_new    boolean := claims <> '{}';
    contested bigint[];
    redated   bigint[];
    settled   record;
    ranked    fs.change[] := '{}';
    cited     bigint[] := ARRAY[source];
    by_table  record;
    problems  jsonb;
    outcome   jsonb;
    due       record;
BEGIN
    -- Date the reading, and see whether it only repeats an earlier one.
    context.pending := claims;
    IF source IS NOT NULL THEN
        next := fs.next_reading(new_tx, source, changes, sourcing, context.void);
        context.reading := next.reading;
        -- The first claim is tried alone, since it usually decides.
        IF is_new AND next.earlier IS NOT NULL AND new_tx = head + 1 THEN
            is_new := fs.has_new_claims(claims[:1], next.earlier, source, context.void)
                       OR fs.has_new_claims(claims, next.earlier, source, context.void);
        END IF;
        context.dated := (SELECT v_instant FROM unnest(changes) WHERE e = source AND a = dating AND live_row IS NULL);
        IF is_new AND context.dated IS NULL AND dating IS NOT NULL AND sourcing.issued_at IS NOT NULL
           AND NOT EXISTS (SELECT FROM fs.live WHERE e = source AND a = dating) THEN
            context.dated := sourcing.issued_at;
            changes := changes || ROW(NULL, source, dating, NULL, NULL, NULL, NULL, NULL, context.dated, NULL)::fs.change;
        END IF;
    END IF;

    -- Rank. In the contested pairs, the changes that the winners need replace the call's own.
    IF sourcing.series IS NOT NULL THEN
        context.unlisted := fs.unlisted_by(claims, changes, head);
    END IF;
    contested := fs.contested_pairs(changes, head, context);
    IF context.dated IS NOT NULL AND source <= head THEN
        redated := fs.with_dependents(ARRAY[fs.pair(source, dating)]);
        IF cardinality(redated) <= 200000 THEN  -- more are left to fs.settle_redated, which works in batches
            contested := contested || redated;
        END IF;
    END IF;
    -- Leave out the pairs that the call writes directly, since those always take effect.
    contested := ARRAY(SELECT unnest(contested) EXCEPT (
        SELECT fs.pair(e, a) FROM unnest(changes) WHERE contested <> '{}'
        EXCEPT SELECT fs.pair(e, a) FROM unnest(claims) WHERE contested <> '{}'));
    IF contested <> '{}' THEN
        settled := fs.settling_changes(contested, context);
        ranked := settled.changes;
        changes := ARRAY(SELECT c FROM unnest(changes) c WHERE fs.pair(e, a) NOT IN (SELECT unnest(contested)));
        IF source IS NULL THEN
            cited := settled.sources;
        END IF;
    END IF;
    outcome := fs.describe_ranking(claims, changes, ranked);
    changes := coalesce(changes, '{}') || ranked;
    -- Check identities, which could not be done before the winners were known.
    IF EXISTS (SELECT FROM unnest(changes) WHERE a = ANY (identities) AND live_row IS NULL) THEN
        problems := jsonb_path_query_array(fs.identity_problems(changes, identities, fact_count), '$[*] ? (@.n != null)');
        IF problems <> '[]' THEN
            RETURN json_build_object('head', head, 'ids', ids, 'problems', problems);
        END IF;
    END IF;

    -- Stop if nothing is new. Facts about the transaction, or about a new source, don't count.
    is_new := is_new
               OR EXISTS (SELECT FROM unnest(changes) WHERE e <> new_tx AND (e <= head OR e IS DISTINCT FROM source));
    IF is_new OR contested <> '{}' THEN
        by_table := fs.claims_by_table(claims, changes, contested, head, new_tx);
        outcome := outcome || jsonb_build_object('outranked', by_table.outranked);
    END IF;
    IF NOT is_new THEN
        RETURN json_build_object('head', head, 'ids', ids, 'outranked', outcome->'outranked');
    END IF;
    outcome := outcome || jsonb_build_object('head', head, 'ids', ids, 'created', ARRAY(
        SELECT e_pos FROM unnest(new_keys) WITH ORDINALITY u (pair, e_pos)
        WHERE pair IN (SELECT fs.pair(e, a) FROM unnest(changes) WHERE live_row IS NULL)));
    IF dry_run THEN
        RETURN outcome;
    END IF;

    -- Store the changes, the reading and the claims, and schedule the upcoming ones.
    IF EXISTS (SELECT FROM fs.attribute t WHERE t.e = ANY (ids)) THEN
        changes := changes || fs.evolve_attributes(changes);
    END IF;
    changes := changes || fs.citations(new_tx, ARRAY(
        SELECT unnest(cited)
        EXCEPT SELECT v_ref FROM unnest(changes) WHERE e = new_tx AND a = (SELECT fs.with_role('evidence'))));
    outcome := outcome || jsonb_build_object('tx', new_tx, 'at', fs.append(new_tx, writer, changes));
    INSERT INTO fs.reading SELECT (context.reading).* WHERE source IS NOT NULL;
    INSERT INTO fs.unlisted_part SELECT unnest(context.unlisted) ON CONFLICT DO NOTHING;
    PERFORM fs.confirm(by_table.entries), fs.store_claims(by_table.rows);
    FOR due IN SELECT valid_from, array_agg(fs.pair(e, a)) AS pairs FROM unnest(by_table.rows)
               WHERE valid_from > context.now GROUP BY 1 LOOP
        PERFORM fs.postpone(due.pairs, due.valid_from);
    END LOOP;
    IF contested <> '{}' THEN
        PERFORM fs.postpone(settled.blocked, NULL);
    END IF;
    PERFORM fs.settle_redated(changes, head, writer);
    RETURN outcome;
END $$;

-- The part of the reply that says which facts are `logged`, the values that those `replaced`, and the `derived`
-- changes, which the call did not ask for. `plain` are the changes that needed no ranking.
CREATE OR REPLACE FUNCTION fs.describe_ranking(claims fs.made_claim[], plain fs.change[], ranked fs.change[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SET enable_nestloop = off SET enable_mergejoin = off AS $$
BEGIN
    RETURN (
        WITH change AS MATERIALIZED (
            SELECT e, a, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v,
                   live_row IS NULL AS asserts
            FROM unnest(ranked)
        ), matched AS MATERIALIZED (
            SELECT x.*, min(c.n) FILTER (WHERE c.kind <> 'blank') AS n, min(c.n) FILTER (WHERE c.kind = 'blank') AS blank
            FROM change x LEFT JOIN (SELECT * FROM unnest(claims) WHERE ranked <> '{}') c
                ON c.e = x.e AND c.a = x.a
                AND CASE WHEN c.kind = 'blank' THEN NOT x.asserts
                         ELSE fs.comparable(c.a, c.v) = fs.comparable(x.a, x.v)
                              AND c.kind <> 'withdrawn' AND (c.kind <> 'retracted') = x.asserts END
            GROUP BY x.e, x.a, x.v, x.asserts
        ), other AS MATERIALIZED (
            SELECT *, NOT asserts AND NOT (SELECT many FROM fs.attribute WHERE id = a)
                      AND fs.pair(e, a) IN (SELECT fs.pair(e, a) FROM matched
                                            WHERE asserts AND n IS NOT NULL) AS is_replaced
            FROM (SELECT e, a, v, asserts FROM matched WHERE n IS NULL) unasked
            UNION ALL
            SELECT e, a, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref), false, true
            FROM unnest(plain) WHERE n IS NULL AND live_row IS NOT NULL
        )
        SELECT jsonb_build_object(
            'logged', ARRAY(SELECT n FROM unnest(plain) WHERE n IS NOT NULL
                            UNION ALL SELECT DISTINCT coalesce(n, blank) FROM matched WHERE coalesce(n, blank) IS NOT NULL),
            'replaced', (SELECT jsonb_build_array(array_agg(e), array_agg(a), array_agg(v))
                         FROM other WHERE is_replaced HAVING count(*) > 0),
            'derived', (SELECT jsonb_agg(jsonb_build_array(e, a, v, asserts) ORDER BY e, a, asserts)
                        FROM other WHERE NOT is_replaced)));
END $$;
