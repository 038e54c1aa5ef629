-- Ranking: the one rule that picks values from claims, in the present and under known_at. fs.standing_claims gives
-- each claim its rank, and fs.winners picks. docs/claims.md has the rule in words.

-- The void transactions up to `horizon`, which make no claims: those that are reverted, and the reverts
-- themselves. `reverting` gives the answer as if those transactions were reverted too.
CREATE OR REPLACE FUNCTION fs.void(horizon bigint, reverting bigint[] DEFAULT '{}') RETURNS bigint[]
LANGUAGE plpgsql STABLE SET jit = off AS $$
DECLARE
    number  integer := fs.number_of('fs/reverts');
    undone  bigint[] := reverting;
    reverts bigint[] := '{}';
    revert  record;
BEGIN
    -- Newest first, since only a later revert can undo a revert.
    FOR revert IN
        SELECT e, array_agg(v_ref) AS named FROM fs.live WHERE a = number AND fs.is_ref(a) AND tx <= horizon
        GROUP BY e ORDER BY e DESC
    LOOP
        IF revert.e <> ALL (undone) THEN
            undone := undone || revert.named;
        END IF;
        reverts := reverts || revert.e;
    END LOOP;
    RETURN ARRAY(SELECT DISTINCT unnest(undone || reverts));
END $$;

-- The parameters for ranking the store as it is, or as it was at `horizon`.
CREATE OR REPLACE FUNCTION fs.context_at(horizon bigint DEFAULT fs.infinite_tx(), known_at timestamptz DEFAULT NULL)
RETURNS fs.context LANGUAGE plpgsql STABLE AS $$
BEGIN
    -- Uses the clock, because a writer's statement may have begun before the lock's last holder settled something.
    RETURN ROW(horizon, fs.void(horizon), known_at,
               coalesce((SELECT at FROM fs.tx WHERE id = horizon AND id < (SELECT max(id) FROM fs.tx)), clock_timestamp()),
               NULL, NULL, NULL, NULL)::fs.context;
END $$;

-- Times and IDs as text that sorts as they do. A rank is such texts joined, so that max() can compare two.
CREATE OR REPLACE FUNCTION fs.sortable(at timestamptz) RETURNS text
LANGUAGE sql STABLE AS $$ SELECT to_char(at AT TIME ZONE 'UTC', 'YYYYMMDDHH24MISSUS') $$;

CREATE OR REPLACE FUNCTION fs.sortable(id bigint) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT lpad(to_hex(id), 10, '0') $$;

-- One row: a source's issue time, or NULL. It is the last that an unreverted transaction gave it. Failing that, it is
-- the one that it had at the transaction `seen_in`, because a revert keeps the description of a source that others cite.
CREATE OR REPLACE FUNCTION fs.issue_time(entity bigint, dating integer, seen_in bigint, horizon bigint, void bigint[])
RETURNS TABLE (at timestamptz) LANGUAGE sql STABLE AS $$
    SELECT (SELECT CASE WHEN (ended <= horizon AND ended <> ALL (void)) IS NOT TRUE THEN v_instant END FROM fs.span
            WHERE e = entity AND a = dating AND tx <= horizon
              AND (tx <> ALL (void) OR (tx <= seen_in AND (ended IS NULL OR ended > seen_in)))
            ORDER BY tx <> ALL (void) DESC, tx DESC LIMIT 1)
$$;

-- Each transaction's source, and the time from which its claims count: the source's date, unless it was read
-- before that. Without a source, that is the date of the latest evidence that it cites, or else its own time.
CREATE OR REPLACE FUNCTION fs.dated(transactions bigint[], context fs.context)
RETURNS TABLE (tx bigint, at timestamptz, source bigint, series text, tiebreak text, counts_from timestamptz)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    evidence integer := fs.with_role('evidence');
    dating   integer := fs.with_role('issued_at');
    horizon  bigint := context.horizon;
    void     bigint[] := context.void;
    pending   fs.reading := context.reading;
    redated  bigint := CASE WHEN context.dated IS NOT NULL THEN pending.source END;
    new_date timestamptz := context.dated;
BEGIN
    RETURN QUERY
    SELECT given, t.at, r.source, r.series, r.tiebreak, CASE
        WHEN r.source IS NOT NULL THEN least(r.read_at, coalesce(r.issued_at, CASE
            WHEN r.source = redated THEN new_date
            ELSE (SELECT * FROM fs.issue_time(r.source, dating, given, horizon, void)) END))
        ELSE least(t.at, (
            SELECT max(CASE WHEN cited.v_ref = redated THEN new_date
                            ELSE coalesce((SELECT * FROM fs.issue_time(cited.v_ref, dating, given, horizon, void)),
                                          t.at) END)
            FROM fs.span cited WHERE cited.e = given AND cited.a = evidence AND cited.tx <= horizon
              AND (cited.tx = given OR cited.tx <> ALL (void))))
        END
    FROM unnest(transactions) given
    CROSS JOIN LATERAL (SELECT coalesce((SELECT at FROM fs.tx WHERE id = given), pending.read_at) AS at OFFSET 0) t
    LEFT JOIN LATERAL (SELECT * FROM fs.reading WHERE tx = given
                       UNION ALL SELECT (pending).* WHERE pending.tx = given OFFSET 0) r ON true;
END $$;

-- Claims compete within a group: an entity, an attribute and a `group_key`. That is '' if the attribute has one value.
-- If it has many, each value is decided by itself, and this gives the key.
CREATE OR REPLACE FUNCTION fs.group_key_of(key text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT coalesce('=' || key, '') $$;

-- The standing claims, upcoming ones included: those that are not reverted or withdrawn, and whose source is not
-- erased. The greater `rank` is the higher. Without `every`, it may leave out claims that cannot affect a winner.
CREATE OR REPLACE FUNCTION fs.standing_claims(pairs bigint[], context fs.context, every boolean DEFAULT false)
RETURNS TABLE (
    e bigint, a integer, group_key text, key text, v text, kind fs.claim_kind, tx bigint, source bigint, series text,
    counts_from timestamptz, valid_from timestamptz, rank text, home oid, place tid, n integer
) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_nestloop = off
SET enable_mergejoin = off SET enable_memoize = off SET jit = off SET work_mem = '256MB'
SET DateStyle = 'ISO, YMD' SET TimeZone = 'UTC' AS $$
#variable_conflict use_column
DECLARE
    horizon    bigint := context.horizon;
    void       bigint[] := context.void;
    is_present boolean := context.known_at IS NULL;
    dating     integer := fs.with_role('issued_at');
    many       integer[];
    describing integer[];  -- the attributes that describe a source
    retained  integer[];  -- those and the keys, which a revert keeps while other values depend on them
BEGIN
    every := every OR EXISTS (SELECT FROM unnest(context.pending) WHERE kind = 'withdrawn');
    SELECT array_agg(t.id) FILTER (WHERE t.many), array_agg(t.id) FILTER (WHERE t.role IN ('issued_at', 'description')),
           array_agg(t.id) FILTER (WHERE t.is_identity OR t.role IN ('issued_at', 'description'))
    INTO many, describing, retained
    FROM (SELECT DISTINCT fs.pair_attribute(p) AS a FROM unnest(pairs) p) used,
         LATERAL (SELECT * FROM fs.attribute WHERE id = used.a AND (moved_in <= horizon) IS NOT TRUE OFFSET 0) t;

    RETURN QUERY
    WITH made AS MATERIALIZED (
        SELECT *, fs.comparable(a, v) AS key, tx NOT IN (SELECT unnest(void)) AS is_standing FROM (
            SELECT * FROM fs.made_claims(pairs, 0, horizon, CASE WHEN NOT every THEN context END)
            UNION ALL SELECT * FROM unnest(context.pending) WHERE fs.pair(e, a) IN (SELECT unnest(pairs))
        ) both_sources
    ), stamp AS MATERIALIZED (  -- `since`, `written` and `serial`, and `issued` below, are sortable texts
        SELECT *, fs.sortable(counts_from) AS since, fs.sortable(at) AS written, fs.sortable(tx) AS serial
        FROM fs.dated(ARRAY(SELECT DISTINCT tx FROM made), context)
    ), dated AS MATERIALIZED (
        SELECT m.*, CASE WHEN m.a = ANY (many) THEN fs.group_key_of(m.key) ELSE '' END AS group_key,
               CASE WHEN NOT m.is_direct THEN s.source END AS source, CASE WHEN NOT m.is_direct THEN s.series END AS series,
               s.tiebreak, s.at, s.written, s.serial, s.since AS issued, s.counts_from AS issued_at, own.counts_from,
               CASE WHEN own.counts_from = s.counts_from THEN s.since ELSE fs.sortable(own.counts_from) END AS since
        FROM made m JOIN stamp s ON s.tx = m.tx, LATERAL (SELECT CASE
            -- A source is known from its own date, whichever transaction described it.
            WHEN m.is_direct AND m.a = ANY (describing) THEN least(
                s.counts_from, (SELECT * FROM fs.issue_time(m.e, dating, m.tx, horizon, void)),
                (SELECT min(issued_at) FROM fs.reading r WHERE r.source = m.e AND r.tx <= horizon AND r.tx <> ALL (void)))
            ELSE greatest(s.counts_from, m.valid_from) END AS counts_from) own
    ), ranked AS (
        SELECT *, since AS ranks_from FROM dated WHERE NOT is_present AND is_standing AND (is_direct OR source IS NOT NULL)
        UNION ALL  -- In the present, a direct write outranks all that came before it, whatever it cites.
        SELECT *, least(written, max(since) OVER (PARTITION BY e, a, group_key ORDER BY tx))
        FROM dated WHERE is_present AND is_standing AND (is_direct OR source IS NOT NULL)
    ), standing AS MATERIALIZED (
        -- A rank is the time from which the claim counts, and then what breaks ties. At equal times a direct write
        -- wins, since '~' sorts after '-'. A source has its date, its key (ended by a character below any other),
        -- the claim's valid_from, which outranks having none, and its transaction.
        SELECT e, a, group_key, key, v, kind, tx, source, series, counts_from, valid_from,
               CASE WHEN is_direct THEN ranks_from || '~' || serial
                    ELSE since || '-' || issued || tiebreak || chr(1)
                         || coalesce(fs.sortable(valid_from), '-') || serial END AS rank,
               home, place, n
        FROM ranked c
        WHERE kind <> 'withdrawn' AND NOT EXISTS (  -- a later source retracted it before its valid_from
            SELECT FROM dated r WHERE r.kind = 'retracted' AND r.is_standing AND r.source IS NOT NULL
              AND r.e = c.e AND r.a = c.a AND r.key = c.key AND c.kind = 'stated' AND r.counts_from <= c.valid_from
              AND (r.issued, r.tiebreak, r.tx) > (c.issued, c.tiebreak, c.tx)
        ) AND NOT EXISTS (
            SELECT FROM made w WHERE w.kind = 'withdrawn' AND w.is_standing AND w.tx > c.tx
              AND w.e = c.e AND w.a = c.a AND w.key = c.key AND w.withdraws = c.source
              AND w.valid_from IS NOT DISTINCT FROM c.valid_from)
    )
    SELECT * FROM standing
    UNION ALL  -- Under known_at, a retained value with no claim is known too, or its entity would have no key.
    SELECT p.e, p.a, CASE WHEN p.a = ANY (many) THEN fs.group_key_of(fs.comparable(p.a, held.v)) ELSE '' END,
           fs.comparable(p.a, held.v), held.v,
           'named', held.tx, NULL, NULL, known.at, NULL, fs.sortable(known.at), held.home, held.place, NULL
    FROM (
        SELECT * FROM (SELECT DISTINCT fs.pair_entity(p) AS e, fs.pair_attribute(p) AS a
                       FROM unnest(pairs) p WHERE NOT is_present) p
        WHERE a = ANY (retained)
          AND NOT EXISTS (SELECT FROM standing c WHERE c.e = p.e AND c.a = p.a AND c.kind IN ('stated', 'named')) OFFSET 0
    ) p, LATERAL (
        SELECT tx, fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v,
               tableoid AS home, ctid AS place
        FROM fs.span WHERE e = p.e AND a = p.a AND tx <= horizon AND (ended IS NULL OR ended > horizon) OFFSET 0
    ) held, LATERAL (
        SELECT least(CASE WHEN held.tx = ANY (void) AND d.source IS NOT NULL THEN d.at ELSE d.counts_from END,
                     CASE WHEN p.a = ANY (describing)
                          THEN (SELECT * FROM fs.issue_time(p.e, dating, held.tx, horizon, void)) END) AS at
        FROM fs.dated(ARRAY[held.tx], context) d
    ) known;
END $$;

-- Whether a claim has taken effect: by now, or by `known_at` if that is given.
CREATE OR REPLACE FUNCTION fs.is_in_effect(counts_from timestamptz, valid_from timestamptz,
                                     known_at timestamptz, now timestamptz)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN known_at IS NULL THEN valid_from IS NULL OR valid_from <= now ELSE counts_from <= known_at END
$$;

CREATE OR REPLACE FUNCTION fs.unlisted_among(entities bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    RETURN ARRAY(SELECT e FROM fs.unlisted_part WHERE e = ANY (entities));
END $$;

-- The entities among these that were dropped from their whole: a later list of its parts lacks them. `rank` is that
-- list's. `is_orphan` says that no source of a series has the part in any other whole.
CREATE OR REPLACE FUNCTION fs.lost_parts(entities bigint[], context fs.context)
RETURNS TABLE (part bigint, whole text, rank text, is_orphan boolean) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_nestloop = off
SET enable_mergejoin = off SET enable_memoize = off SET jit = off SET work_mem = '256MB' AS $$
#variable_conflict use_column
DECLARE
    part_of integer := fs.with_role('part_of');
    parts   bigint[];
    wholes  bigint[];
    ranks   text[];
BEGIN
    SELECT array_agg(e), array_agg(whole), array_agg(rank) INTO parts, wholes, ranks FROM (
        SELECT e, v::bigint AS whole, max(rank) AS rank
        FROM fs.standing_claims(ARRAY(SELECT fs.pair(unnest(entities), part_of)), context)
        WHERE kind = 'stated' AND series IS NOT NULL
          AND fs.is_in_effect(counts_from, valid_from, context.known_at, context.now)
        GROUP BY e, v
    ) listed;
    IF parts IS NULL THEN
        RETURN;
    END IF;

    RETURN QUERY
    WITH listed AS MATERIALIZED (SELECT * FROM unnest(parts, wholes, ranks) u (part, whole, rank)),
    -- The attributes by which each whole's parts have been listed. The rest of its bucket may add a few.
    keyed AS (
        SELECT DISTINCT near.bucket, k.a FROM (SELECT DISTINCT fs.bucket_of(whole) AS bucket FROM listed) near, LATERAL (
            SELECT unnest(a) AS a, unnest(string_to_array(kinds, NULL)) AS initial FROM fs.confirmed
            WHERE bucket = near.bucket AND kinds LIKE '%p%' OFFSET 0
        ) k WHERE k.initial = 'p'
    ), list AS (
        SELECT e, a, max(rank) AS rank FROM fs.standing_claims(ARRAY(
            SELECT fs.pair(whole, a) FROM listed JOIN keyed ON keyed.bucket = fs.bucket_of(whole)
            UNION ALL SELECT fs.pair(whole, c.a)
                      FROM listed, LATERAL (SELECT a FROM fs.claim WHERE e = whole AND kind = 'parts' OFFSET 0) c
            UNION ALL SELECT fs.pair(e, a) FROM unnest(context.pending)
                      WHERE kind = 'parts' AND e IN (SELECT whole FROM listed)
        ), context)
        WHERE kind = 'parts' AND fs.is_in_effect(counts_from, valid_from, context.known_at, context.now) GROUP BY e, a
    ), missing AS MATERIALIZED (
        SELECT listed.part, listed.whole, list.a, list.rank
        FROM listed JOIN list ON list.e = listed.whole AND list.rank > listed.rank
    ), has_key AS (
        SELECT fs.pair_entity(p) AS part, array_agg(t.id) AS keys FROM unnest(
            fs.pairs_on(ARRAY(SELECT part FROM missing))
            || ARRAY(SELECT fs.pair(e, a) FROM unnest(context.pending)
                     WHERE kind <> 'parts' AND e IN (SELECT part FROM missing))
        ) p, LATERAL (SELECT id FROM fs.attribute WHERE id = fs.pair_attribute(p) AND is_identity OFFSET 0) t GROUP BY 1
    ), lost AS (
        -- A part whose key was erased is taken to be of the list's kind.
        SELECT s.part, s.whole, max(s.rank) AS rank FROM missing s LEFT JOIN has_key k ON k.part = s.part
        WHERE k.keys IS NULL OR s.a = ANY (k.keys) GROUP BY s.part, s.whole
    )
    SELECT lost.part, lost.whole::text, lost.rank, count(*) OVER (PARTITION BY lost.part) = total.wholes
    FROM lost JOIN (SELECT part, count(*) AS wholes FROM listed GROUP BY part) total ON total.part = lost.part;
END $$;

-- The winning claim of each group. The highest stated value wins, unless higher claims have ended it for every
-- source that states it. Failing that, the highest naming that has not been ended wins. With no winner, `v` is NULL,
-- the row is the group's highest claim, and `is_ended_by_source` says whether that claim has a source.
CREATE OR REPLACE FUNCTION fs.winners(pairs bigint[], context fs.context)
RETURNS TABLE (
    e bigint, a integer, group_key text, key text, v text, tx bigint, source bigint, home oid, place tid, n integer,
    is_ended_by_source boolean
) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_nestloop = off SET enable_mergejoin = off
SET jit = off SET work_mem = '256MB' AS $$
#variable_conflict use_column
DECLARE
    known_at timestamptz := context.known_at;
    now      timestamptz := context.now;
    part_of  integer := fs.with_role('part_of');
    unlisted bigint[] := fs.unlisted_among(ARRAY(SELECT fs.pair_entity(unnest(pairs)))) || context.unlisted;
BEGIN
    RETURN QUERY
    WITH claim AS MATERIALIZED (
        SELECT * FROM fs.standing_claims(pairs, context)
        WHERE kind <> 'parts' AND fs.is_in_effect(counts_from, valid_from, known_at, now)
    ), lost AS MATERIALIZED (
        SELECT * FROM fs.lost_parts(unlisted, context) WHERE unlisted <> '{}'
    ), with_ends AS (
        SELECT c.*, first_value(c.key) OVER whole_group AS top_key,
               -- A direct write ends all below it, whether or not it happened to replace a value.
               max(c.rank) FILTER (WHERE c.kind = 'cleared' OR (c.kind = 'stated' AND c.source IS NULL))
                   OVER whole_group AS cleared,
               greatest(retracted.rank, later.rank, orphan.rank, unlisted.rank) AS ended
        FROM claim c
        LEFT JOIN (SELECT e, a, key, max(rank) AS rank FROM claim WHERE kind = 'retracted' GROUP BY e, a, key) retracted
            ON retracted.e = c.e AND retracted.a = c.a AND retracted.key = c.key
        LEFT JOIN (SELECT e, a, series, max(rank) AS rank FROM claim  -- a series' later claim replaces its earlier ones
                   WHERE series IS NOT NULL AND (kind = 'blank' OR (kind = 'stated' AND group_key = ''))
                   GROUP BY e, a, series) later
            ON later.e = c.e AND later.a = c.a AND later.series = c.series
        LEFT JOIN (SELECT part, max(rank) AS rank FROM lost WHERE is_orphan GROUP BY part) orphan
            ON orphan.part = c.e AND c.series IS NOT NULL
        LEFT JOIN lost unlisted ON unlisted.part = c.e AND unlisted.whole = c.v AND c.a = part_of AND c.series IS NOT NULL
        WINDOW whole_group AS (PARTITION BY c.e, c.a, c.group_key ORDER BY c.kind, c.rank DESC
                              ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
    )
    SELECT DISTINCT ON (e, a, group_key) e, a, group_key, CASE WHEN holds THEN key END, CASE WHEN holds THEN v END, tx, source,
           CASE WHEN holds THEN home END, CASE WHEN holds THEN place END, n, NOT holds AND source IS NOT NULL
    FROM (
        SELECT *, (kind = 'named' OR (kind = 'stated' AND key = top_key))
                  AND (greatest(cleared, ended) > rank) IS NOT TRUE AS holds
        FROM with_ends
    ) decided
    ORDER BY e, a, group_key, holds DESC, holds AND kind = 'stated' DESC, rank DESC;
END $$;
