-- Gives the transactions of formats 1 and 2 the readings and claims that they would have had in format 3.
-- It runs once, after the routines and the built-in packs. It only adds rows: the log and the present stay as they are.
--
-- A statement, or its withdrawal, becomes the same claim or withdrawal, in its original transaction.
-- What a load wrote becomes that export's values, blanks and lists of parts. Exports with one date, or none, keep
-- their order of loading. A record that an export held unchanged becomes that export's claim of the values that its
-- layout had written, and of its blanks and parts. The values of an excised document become no claim if another
-- source states the attribute, and else direct writes.
--
-- It reads packs' attributes by name. Where a store lacks a pack, their numbers are NULL and match nothing.

SET LOCAL DateStyle = 'ISO, YMD';
SET LOCAL TimeZone = 'UTC';
SET LOCAL work_mem = '256MB';
SET LOCAL jit = off;
ANALYZE fs.span, fs.tx, fs.attribute;

-- Every value with its text, and with an end that can be compared.
CREATE TEMP VIEW held AS
    SELECT e, a, tx, coalesce(ended, fs.infinite_tx()) AS ended, v_ref, v_instant,
           fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, v_ref) AS v
    FROM fs.span;

CREATE TEMP TABLE voided AS SELECT unnest(fs.void(fs.infinite_tx())) AS tx;
CREATE TEMP TABLE revert AS SELECT DISTINCT e AS tx FROM fs.live WHERE a = (SELECT fs.number_of('fs/reverts'));

-- The attributes of which a source can claim values. The names are for a pack that is too old to give roles.
CREATE TEMP TABLE claimable AS
    SELECT id AS a, ident, type, many, is_identity FROM fs.attribute t
    WHERE NOT fs.is_always_direct(t) AND ident !~ '^(statement/|catalogue/(layout|covers|indexed_by)$)';

-- Which transactions had a source ------------------------------------------------------------

-- `work` is recording, withdrawal or load; or erased, if the document has been excised since.
-- A load gave its transactions a confidence of 1, which tells them from a person's writes that cite an export.
CREATE TEMP TABLE sourced AS
    WITH settled AS (SELECT e AS tx FROM held WHERE a = (SELECT fs.number_of('statement/settled')) AND e = tx),
    withdrawal AS (SELECT tx FROM held WHERE a = (SELECT fs.number_of('statement/withdrawn'))),
    cited AS (
        SELECT tx, min(v_ref) AS source FROM held WHERE a = (SELECT fs.number_of('core/evidence')) AND e = tx
        GROUP BY tx HAVING count(*) = 1
    ), certain AS (
        SELECT tx FROM fs.span WHERE a = (SELECT fs.number_of('core/confidence')) AND e = tx AND v_decimal = 1
        EXCEPT SELECT e FROM held WHERE a = (SELECT fs.number_of('catalogue/link_rule'))
    ), erased AS (
        SELECT v_ref AS source FROM fs.live WHERE a = (SELECT fs.number_of('fs/excised_entity'))
          AND e NOT IN (SELECT e FROM fs.live WHERE a = (SELECT fs.number_of('fs/excised_attribute')))
    ), export AS (
        SELECT e AS source, min(tx) AS since FROM held WHERE a = (SELECT fs.number_of('catalogue/layout')) GROUP BY e
    )
    SELECT * FROM (
        SELECT t.id AS tx, t.at, cited.source, t.id NOT IN (TABLE voided) AS stands, CASE
            WHEN t.id IN (TABLE settled) AND t.id IN (TABLE withdrawal) THEN 'withdrawal'
            WHEN cited.source IN (TABLE erased) THEN 'erased'
            WHEN t.id IN (TABLE settled) THEN CASE WHEN cited.source IS NOT NULL THEN 'recording' END
            WHEN t.id >= export.since THEN 'load' END AS work
        FROM fs.tx t JOIN (TABLE settled UNION TABLE certain) marked ON marked.tx = t.id
        LEFT JOIN cited ON cited.tx = t.id LEFT JOIN export USING (source)
    ) sorted WHERE work IS NOT NULL AND tx NOT IN (TABLE revert);
ANALYZE voided, revert, claimable, sourced;

-- What they logged, apart from what stays direct. Only a many-valued attribute needs `v`.
CREATE TEMP TABLE logged AS
    SELECT t.tx, t.work, h.e, h.a, event.asserted, h.v_ref, CASE WHEN c.many OR NOT event.asserted THEN h.v END AS v
    FROM held h JOIN claimable c USING (a)
    CROSS JOIN LATERAL (VALUES (h.tx, true), (h.ended, false)) event (tx, asserted)
    JOIN sourced t ON t.tx = event.tx
    WHERE h.e <> t.tx
      AND (t.work IN ('recording', 'withdrawal') OR (h.e <> t.source AND h.e NOT IN (SELECT e FROM fs.attribute)));
ANALYZE logged;

-- The claims, as they are found. One that `fits` in fs.confirmed needs no `v`.
CREATE TEMP TABLE said (tx bigint, e bigint, a integer, kind fs.claim_kind, fits boolean, v text, v_ref bigint);

-- Statements ---------------------------------------------------------------------------------

INSERT INTO fs.reading (tx, source, read_at, tiebreak)
SELECT t.tx, t.source, least(t.at, min(t.at) FILTER (WHERE t.stands) OVER (PARTITION BY t.source)),
       coalesce(hash.v, fs.sortable(t.source))
FROM sourced t
LEFT JOIN (SELECT e, min(v) AS v FROM held WHERE a = (SELECT fs.number_of('document/hash')) GROUP BY e) hash
    ON hash.e = t.source
WHERE t.work = 'recording';

-- Each as it was first made, whether or not it was reverted since.
CREATE TEMP TABLE statement AS
    SELECT made.id, made.tx, t.source, made.e, c.a, c.many, made.kind, typed.v_ref, text.v,
           fs.comparable(c.a, text.v) AS key
    FROM (
        SELECT h.e AS id, h.tx, min(h.v_ref) FILTER (WHERE f.ident = 'statement/entity') AS e,
               min(h.v_ref) FILTER (WHERE f.ident = 'statement/document') AS document,
               min(h.v) FILTER (WHERE f.ident = 'statement/attribute') AS ident,
               min(h.v) FILTER (WHERE f.ident IN ('statement/value', 'statement/ref')) AS v,
               CASE WHEN bool_or(f.ident = 'statement/basis' AND h.v = 'named')
                    THEN 'named' ELSE 'stated' END::fs.claim_kind AS kind
        FROM held h JOIN fs.attribute f ON f.id = h.a WHERE f.ident LIKE 'statement/%' GROUP BY h.e, h.tx
    ) made
    JOIN sourced t ON t.tx = made.tx AND t.work = 'recording' AND t.source = made.document
    JOIN claimable c USING (ident),
    -- A statement is ordinary facts, so someone may have written one that has no such value.
    fs.from_text(c.a, CASE WHEN pg_input_is_valid(made.v, CASE c.type
        WHEN 'string' THEN 'text' WHEN 'instant' THEN 'timestamptz' WHEN 'ref' THEN 'bigint'
        ELSE c.type::text END) THEN made.v END) typed,
    LATERAL (SELECT fs.as_text(v_string, v_decimal, v_boolean, v_date, v_instant, typed.v_ref) AS v) text
    WHERE made.e IS NOT NULL AND text.v IS NOT NULL;

CREATE TEMP TABLE withdrawn AS
    SELECT e AS id, tx, ended FROM held WHERE a = (SELECT fs.number_of('statement/withdrawn')) AND v = 'true';
ANALYZE statement, withdrawn;

-- When each statement stood: it was in the store, and not withdrawn.
CREATE TEMP TABLE standing AS
    SELECT s.*, present.during - coalesce(gone.during, '{}') AS during
    FROM statement s
    JOIN (SELECT e AS id, range_agg(int8range(tx, ended)) AS during FROM held
          WHERE a = (SELECT fs.number_of('statement/entity')) GROUP BY e) present USING (id)
    LEFT JOIN (SELECT id, range_agg(int8range(tx, ended)) AS during FROM withdrawn GROUP BY id) gone USING (id);
ANALYZE standing;

WITH claim AS (
    -- Where a call both states a key and names the entity by it, that is one claim.
    SELECT DISTINCT ON (tx, e, a, key) * FROM (
        SELECT tx, e, a, many, kind, v, key FROM statement
        UNION ALL  -- A second call about a document did not repeat the first one's namings.
        SELECT s.tx, n.e, n.a, n.many, n.kind, n.v, n.key
        FROM (SELECT DISTINCT tx, source, unnest(ARRAY[e, v_ref]) AS e FROM statement WHERE kind = 'stated') s
        JOIN standing n ON n.source = s.source AND n.e = s.e AND n.kind = 'named' AND n.tx < s.tx AND n.during @> s.tx
    ) every ORDER BY tx, e, a, key, kind
)
INSERT INTO said (tx, e, a, kind, fits, v)
SELECT c.tx, c.e, c.a, c.kind,
       h.e IS NOT NULL AND count(*) OVER (PARTITION BY c.tx, c.e, c.a) = 1, c.v
FROM claim c LEFT JOIN held h
    ON NOT c.many AND h.e = c.e AND h.a = c.a AND h.tx <= c.tx AND h.ended > c.tx AND fs.comparable(h.a, h.v) = c.key;

-- A withdrawal takes back all of a document's claims of a value, so there is none while another statement makes it.
INSERT INTO fs.claim (e, a, tx, kind, is_direct, withdraws, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)
SELECT DISTINCT s.e, s.a, w.tx, 'withdrawn'::fs.claim_kind, false, s.source, typed.*
FROM statement s JOIN withdrawn w USING (id), fs.from_text(s.a, s.v) typed
WHERE w.tx NOT IN (TABLE revert) AND NOT EXISTS (
    SELECT FROM standing other
    WHERE other.source = s.source AND other.e = s.e AND other.a = s.a AND other.key = s.key AND other.during @> w.tx);

-- Exports: their readings --------------------------------------------------------------------

-- A file that was given a later date was read at both. One that was given an earlier date had been misdated.
-- A `run` is the loading of one file in one layout at one date, and is named by its last standing transaction.
CREATE TEMP TABLE load AS
    SELECT *, first_value(tx) OVER (PARTITION BY source, series, dated ORDER BY stands DESC, tx DESC) AS run,
           min(tx) OVER (PARTITION BY source) AS first_tx
    FROM (
        SELECT t.tx, t.at, t.source, t.stands,
               (SELECT v FROM held WHERE e = t.source AND a = layout AND tx <= t.tx ORDER BY tx DESC LIMIT 1) AS series,
               least((SELECT v_instant FROM held WHERE e = t.source AND a = dating AND tx <= t.tx AND ended > t.tx),
                     (SELECT * FROM fs.issue_time(t.source, dating, t.tx, fs.infinite_tx(),
                                                  ARRAY(TABLE voided)))) AS dated
        FROM sourced t, fs.number_of('catalogue/layout') layout, fs.number_of('document/issued_at') dating
        WHERE t.work = 'load'
    ) described;

-- Of two exports with one date, the later load won. '!' sorts below the hashes that break ties from now on.
INSERT INTO fs.reading (tx, source, issued_at, read_at, tiebreak, series)
SELECT tx, source, CASE WHEN dated <= read_at THEN dated END, read_at, '!' || fs.sortable(first_tx), series
FROM (SELECT *, least(at, min(at) FILTER (WHERE stands) OVER (PARTITION BY source, dated)) AS read_at FROM load) timed;

-- Each export spoke of the attribute `a` of entities that have the `key`. Where the two are the same, it listed
-- all such parts.
CREATE TEMP TABLE covers AS
    SELECT DISTINCT h.e AS source, key.a AS key, covered.a, covered.many
    FROM held h JOIN claimable key ON key.ident = split_part(h.v, ' ', 1)
    JOIN claimable covered ON covered.ident = split_part(h.v, ' ', 2)
    WHERE h.a = (SELECT fs.number_of('catalogue/covers'));

-- The keys of each export's own records.
CREATE TEMP TABLE indexed_by AS
    SELECT DISTINCT h.e AS source, t.id AS key FROM held h JOIN fs.attribute t ON t.e = h.v_ref
    WHERE h.a = (SELECT fs.number_of('catalogue/indexed_by'));

CREATE TEMP TABLE keyed AS
    SELECT e, a AS key, tx, ended, v, many FROM held JOIN claimable USING (a) WHERE is_identity AND EXISTS (TABLE load);
CREATE TEMP TABLE part AS
    SELECT e, v_ref AS whole, tx, ended FROM held
    WHERE a = (SELECT fs.number_of('core/part_of')) AND EXISTS (TABLE load);
ANALYZE load, covers, indexed_by, keyed, part;

-- Exports: what they logged ------------------------------------------------------------------

-- A new key came from a lookup, unless it was a column of an entity with another key.
INSERT INTO said
SELECT l.tx, l.e, l.a, CASE WHEN c.is_identity AND field.e IS NULL THEN 'named' ELSE 'stated' END::fs.claim_kind,
       NOT c.many, l.v, l.v_ref
FROM logged l JOIN claimable c USING (a) LEFT JOIN (
    SELECT DISTINCT l.tx, l.e, l.a
    FROM logged l JOIN claimable USING (a) JOIN load USING (tx) JOIN covers c USING (source, a)
    JOIN keyed k ON k.e = l.e AND k.key = c.key AND k.tx <= l.tx AND k.ended > l.tx
    WHERE is_identity AND c.key <> c.a
) field USING (tx, e, a)
WHERE l.work = 'load' AND l.asserted;

-- The retractions that are not half of a replacement.
CREATE TEMP TABLE dropped AS
    SELECT l.*, c.many FROM logged l JOIN claimable c USING (a) WHERE l.work = 'load' AND NOT l.asserted
      AND NOT EXISTS (SELECT FROM logged new WHERE new.asserted AND new.tx = l.tx AND new.e = l.e AND new.a = l.a);
ANALYZE dropped;

-- The parts that a load took away. `whole` is NULL where no export had attached the part, since no list ends such a one.
CREATE TEMP TABLE lost AS
    SELECT d.tx, d.e, d.a AS key, part.whole
    FROM dropped d JOIN load USING (tx) JOIN covers c ON c.source = load.source AND c.key = d.a AND c.a = d.a
    LEFT JOIN part ON part.e = d.e AND part.ended = d.tx;
ANALYZE lost;

INSERT INTO said (tx, e, a, kind, fits, v)
SELECT d.tx, d.e, d.a, CASE WHEN is_blank THEN 'blank' ELSE 'retracted' END::fs.claim_kind, is_blank, d.v
FROM dropped d LEFT JOIN (SELECT tx, e, max(whole) AS whole FROM lost GROUP BY tx, e) lost USING (tx, e),
     LATERAL (SELECT lost.e IS NULL AND NOT d.many AS is_blank) sorted
WHERE lost.whole IS NULL;
ANALYZE said;

-- Exports: what they confirmed ---------------------------------------------------------------
--
-- A load made a record agree with its file. So where it left a value that its own series had written, the file had
-- that value, and where it left none, the file had a blank. Nothing follows from a value that anyone else wrote,
-- which a blank left alone too, nor from one of many values, nor where a newer export had already spoken.

CREATE TEMP TABLE seen (record bigint, source bigint, series text);
DO $$
BEGIN
    IF EXISTS (SELECT FROM fs.pack_table WHERE schema = 'catalogue' AND name = 'seen') THEN
        INSERT INTO seen SELECT record, document, layout FROM catalogue.seen;
    END IF;
END $$;

-- The entities of which a load logged more than a key, and the records that those belong to.
CREATE TEMP TABLE touched AS
    SELECT s.tx, s.e, coalesce(part.whole, s.e) AS record
    FROM (SELECT DISTINCT tx, e FROM said JOIN load USING (tx) WHERE kind IN ('stated', 'blank')) s
    LEFT JOIN part ON part.e = s.e AND part.tx <= s.tx AND part.ended > s.tx
                      AND part.tx IN (SELECT tx FROM load UNION TABLE revert)
    UNION SELECT tx, whole, whole FROM lost WHERE whole IS NOT NULL;
ANALYZE seen, touched;

-- The records that each run held: in the transaction that changed them, or else in its last.
CREATE TEMP TABLE listed AS
    WITH changed AS MATERIALIZED (SELECT DISTINCT tx, run, source, series, stands, record FROM touched JOIN load USING (tx))
    SELECT tx, run, source, record FROM changed
    UNION
    SELECT load.tx, load.run, source, record
    FROM (SELECT record, source, series FROM seen UNION SELECT record, source, series FROM changed WHERE stands) known
    JOIN load USING (source, series)
    WHERE load.tx = load.run AND NOT EXISTS (SELECT FROM changed c WHERE c.run = load.run AND c.record = known.record);
ANALYZE listed;

-- What a newer export had said of a record by then, so that this one was not applied.
CREATE TEMP TABLE overtaken AS
    WITH run AS MATERIALIZED (SELECT * FROM load WHERE tx = run),
    rival AS MATERIALIZED (
        SELECT older.run, newer.run AS newer FROM run older JOIN run newer
            ON newer.source <> older.source AND newer.first_tx < older.tx
           AND CASE WHEN newer.dated <> older.dated THEN newer.dated > older.dated ELSE newer.first_tx > older.first_tx END
        WHERE EXISTS (SELECT FROM held WHERE e = newer.source AND a = (SELECT fs.number_of('catalogue/layout'))
                                         AND tx <= older.tx AND ended > older.tx)
    )
    SELECT DISTINCT own.tx, own.record, c.key, c.a
    FROM listed own JOIN rival USING (run)
    JOIN listed other ON other.run = rival.newer AND other.record = own.record AND other.tx < own.tx
    JOIN covers c ON c.source = other.source;
ANALYZE overtaken;

-- The lists of parts that each transaction gave in full.
CREATE TEMP TABLE list AS
    SELECT l.tx, l.record, c.key FROM listed l JOIN indexed_by i USING (source)
    JOIN keyed k ON k.e = l.record AND k.key = i.key AND k.tx <= l.tx AND k.ended > l.tx
    JOIN covers c ON c.source = l.source AND c.key = c.a
    WHERE NOT EXISTS (SELECT FROM overtaken o WHERE o.tx = l.tx AND o.record = l.record AND o.key = c.key AND o.a = c.a)
    UNION SELECT tx, whole, key FROM lost WHERE whole IS NOT NULL;
ANALYZE list;

-- The parts on those lists. A load never took away a part that a revert had brought back, so its file may lack that one.
CREATE TEMP TABLE on_list AS
    SELECT list.tx, list.record, list.key, part.e, part.tx IN (TABLE revert) AS is_doubtful
    FROM list JOIN part ON part.whole = list.record AND part.tx <= list.tx AND part.ended > list.tx
    JOIN keyed k ON k.e = part.e AND k.key = list.key AND k.tx <= list.tx AND k.ended > list.tx
    WHERE EXISTS (SELECT FROM part first JOIN load USING (tx)
                  WHERE first.e = part.e AND first.whole = part.whole AND first.tx <= part.tx);
ANALYZE on_list;

CREATE TEMP TABLE member AS
    SELECT tx, record, record AS e FROM listed
    UNION SELECT tx, record, e FROM touched
    UNION SELECT tx, record, e FROM on_list;
ANALYZE member;

-- The series that wrote each value that a revert brought back.
CREATE TEMP TABLE restored AS
    SELECT DISTINCT back.e, back.a, back.tx, load.series FROM held back JOIN revert USING (tx)
    JOIN held first ON first.e = back.e AND first.a = back.a AND first.tx < back.tx AND first.v = back.v
    JOIN load ON load.tx = first.tx;

CREATE TEMP TABLE covered AS
    SELECT DISTINCT m.tx, load.series, m.e, c.a FROM member m JOIN load USING (tx)
    JOIN keyed k ON k.e = m.e AND k.tx <= m.tx AND k.ended > m.tx
    JOIN covers c ON c.source = load.source AND c.key = k.key AND c.a <> c.key AND NOT c.many
    WHERE NOT EXISTS (SELECT FROM overtaken o WHERE o.tx = m.tx AND o.record = m.record AND o.key = c.key AND o.a = c.a);
ANALYZE restored, covered;

INSERT INTO said (tx, e, a, kind, fits, v_ref)
SELECT found.tx, found.e, found.a, min(found.kind), true, min(found.v_ref) FROM (
    SELECT c.tx, c.e, c.a, CASE WHEN h.e IS NULL THEN 'blank' ELSE 'stated' END::fs.claim_kind AS kind, h.v_ref
    FROM covered c LEFT JOIN held h ON h.e = c.e AND h.a = c.a AND h.tx <= c.tx AND h.ended > c.tx
    LEFT JOIN load writer ON writer.tx = h.tx
    LEFT JOIN restored r ON r.e = h.e AND r.a = h.a AND r.tx = h.tx AND r.series = c.series
    WHERE h.e IS NULL OR writer.series = c.series OR r.e IS NOT NULL
    UNION ALL  -- A list in doubt is left out, so that loading the file again is news and settles it.
    SELECT tx, record, key, 'parts', NULL FROM (
        TABLE list
        EXCEPT (SELECT tx, record, key FROM on_list WHERE is_doubtful EXCEPT SELECT tx, whole, key FROM lost)) sure
) found
WHERE NOT EXISTS (SELECT FROM said s WHERE s.tx = found.tx AND s.e = found.e AND s.a = found.a)
  -- A value that was erased since looks like a blank, and was none.
  AND NOT (found.kind = 'blank'
           AND found.e IN (SELECT v_ref FROM fs.live WHERE a = (SELECT fs.number_of('fs/excised_entity'))))
GROUP BY found.tx, found.e, found.a;

INSERT INTO said
SELECT DISTINCT tx, e, (SELECT fs.number_of('core/part_of')), 'stated'::fs.claim_kind, false, record::text, record
FROM on_list l
WHERE NOT EXISTS (SELECT FROM part WHERE part.e = l.e AND part.whole = l.record AND part.tx = l.tx);
ANALYZE said;

-- A load names each entity that it speaks of or refers to: by a key that its layout uses, or else by the oldest.
INSERT INTO said (tx, e, a, kind, fits, v)
SELECT tx, e, key, 'named', NOT many, v FROM (
    SELECT DISTINCT ON (m.tx, m.e) m.tx, m.e, k.key, k.many, k.v
    FROM (SELECT tx, e FROM member UNION SELECT tx, v_ref FROM said WHERE v_ref IS NOT NULL) m JOIN load USING (tx)
    JOIN keyed k ON k.e = m.e AND k.tx <= m.tx AND k.ended > m.tx
    LEFT JOIN (SELECT source, key FROM covers UNION TABLE indexed_by) used ON used.source = load.source AND used.key = k.key
    ORDER BY m.tx, m.e, used.key IS NULL, k.tx, k.key
) chosen
WHERE NOT EXISTS (SELECT FROM said s WHERE s.tx = chosen.tx AND s.e = chosen.e AND s.a = chosen.key);
ANALYZE said;

-- Filing -------------------------------------------------------------------------------------

-- An entry confirms all of an attribute's many values, so a claim fits where it is of the only one.
UPDATE said SET fits = true FROM (
    SELECT s.tx, s.e, s.a FROM said s LEFT JOIN held h ON h.e = s.e AND h.a = s.a AND h.tx <= s.tx AND h.ended > s.tx
    WHERE NOT s.fits GROUP BY s.tx, s.e, s.a
    HAVING count(*) = 1 AND bool_and(s.kind IN ('stated', 'named') AND s.v = h.v)
) sole WHERE said.tx = sole.tx AND said.e = sole.e AND said.a = sole.a AND NOT said.fits;

INSERT INTO fs.claim (e, a, tx, kind, is_direct, v_string, v_decimal, v_boolean, v_date, v_instant, v_ref)
SELECT s.e, s.a, s.tx, s.kind, false, typed.* FROM said s, fs.from_text(s.a, s.v) typed WHERE NOT s.fits ORDER BY s.e, s.a;

-- Whatever else was logged is no claim. But excising a document used to leave its values, and those of which
-- no other source speaks stay on as direct writes.
INSERT INTO fs.confirmed (bucket, tx, members, a, kinds)
WITH left_behind AS (
    SELECT tx, e, a FROM logged l WHERE work = 'erased' AND EXISTS (SELECT FROM fs.live WHERE e = l.e AND a = l.a)
      AND NOT EXISTS (SELECT FROM said s JOIN sourced t USING (tx)
                      WHERE s.e = l.e AND s.a = l.a AND t.stands AND s.kind = 'stated')
), entry AS (
    SELECT tx, e, a, min(kind) AS kind FROM (
        SELECT tx, e, a, kind FROM said WHERE fits
        UNION ALL SELECT tx, e, a, 'derived' FROM logged l
        WHERE NOT EXISTS (SELECT FROM left_behind b WHERE b.tx = l.tx AND b.e = l.e AND b.a = l.a)
    ) every GROUP BY tx, e, a
)
SELECT fs.bucket_of(e), tx, bit_or(fs.bit_of(e)), numbers, kinds FROM (
    SELECT e, tx, array_agg(a) AS numbers, string_agg(left(kind::text, 1), '') AS kinds
    FROM (SELECT * FROM entry ORDER BY tx, e, a) sorted GROUP BY tx, e
) shapes GROUP BY 1, 2, 4, 5 ORDER BY 1, 2;

-- The parts that some list of their whole's parts lacks.
INSERT INTO fs.unlisted_part
SELECT DISTINCT part.e FROM (SELECT DISTINCT e, whole FROM part) part
JOIN said list ON list.kind = 'parts' AND list.e = part.whole
WHERE NOT EXISTS (SELECT FROM said s
                  WHERE s.tx = list.tx AND s.e = part.e AND s.v_ref = part.whole
                    AND s.a = (SELECT fs.number_of('core/part_of')));

DISCARD TEMP;
ANALYZE fs.reading, fs.confirmed, fs.claim;

-- Where the ranking disagrees with the present, the value waits for `verify --repair`.
SELECT fs.postpone(ARRAY(SELECT fs.unsettled_pairs()), NULL);
