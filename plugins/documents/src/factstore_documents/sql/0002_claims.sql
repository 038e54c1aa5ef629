-- The kernel ranks claims, and a statement is the quote attached to one. Statements gain valid_from,
-- and follow their attribute when it is moved.

CREATE OR REPLACE VIEW statements AS
    SELECT statement, e, CASE WHEN is_replaced THEN (factstore.moved(a, v)).ident ELSE a END AS a,
           CASE WHEN is_replaced THEN (factstore.moved(a, v)).v ELSE v END AS v,
           document, issued_at, basis, confidence, place, withdrawn, tx, valid_from
    FROM (
        SELECT about.e AS statement, about.v AS e, attribute.v AS a, coalesce(value.v, ref.v::text) AS v,
               attribute.v IN (SELECT i.v FROM current."fs/replaced_by" JOIN current."fs/ident" i USING (e)) AS is_replaced,
               document.v AS document, issued.v AS issued_at, basis.v AS basis, confidence.v AS confidence,
               place.v AS place, withdrawn.e IS NOT NULL AS withdrawn, about.tx, valid.v AS valid_from
        FROM current."statement/entity" about
        JOIN current."statement/attribute" attribute ON attribute.e = about.e
        JOIN current."statement/document" document ON document.e = about.e
        -- One probe each: a fresh store has no statistics to choose among so many joins by.
        LEFT JOIN LATERAL (SELECT v FROM current."statement/value" WHERE e = about.e OFFSET 0) value ON true
        LEFT JOIN LATERAL (SELECT v FROM current."statement/ref" WHERE e = about.e OFFSET 0) ref ON true
        LEFT JOIN LATERAL (SELECT v FROM current."statement/basis" WHERE e = about.e OFFSET 0) basis ON true
        LEFT JOIN LATERAL (SELECT v FROM current."statement/confidence" WHERE e = about.e OFFSET 0) confidence ON true
        LEFT JOIN LATERAL (SELECT v FROM current."statement/place" WHERE e = about.e OFFSET 0) place ON true
        LEFT JOIN LATERAL (SELECT v FROM current."statement/valid_from" WHERE e = about.e OFFSET 0) valid ON true
        LEFT JOIN LATERAL (SELECT e FROM current."statement/withdrawn" WHERE e = about.e AND v OFFSET 0) withdrawn ON true
        LEFT JOIN LATERAL (SELECT v FROM current."document/issued_at" WHERE e = document.v OFFSET 0) issued ON true
    ) stored;

-- Values that are valid from different dates follow each other, and don't disagree.
CREATE OR REPLACE VIEW disagreements AS
    SELECT s.e, s.a, s.v, s.issued_at, url.v AS url, s.document, s.statement, s.basis, s.tied, s.valid_from
    FROM (
        SELECT *, min(key) OVER whole <> max(key) OVER whole AS differs, min(key) OVER instant <> max(key) OVER instant AS tied
        FROM (
            SELECT s.*, CASE type.v WHEN 'decimal' THEN trim_scale(s.v::numeric)::text
                                    WHEN 'instant' THEN s.v::timestamptz::text ELSE s.v END AS key
            FROM statements s
            JOIN current."fs/ident" ident ON ident.v = s.a
            JOIN current."fs/type" type ON type.e = ident.e
            JOIN current."fs/cardinality" cardinality ON cardinality.e = ident.e AND cardinality.v = 'one'
            WHERE NOT s.withdrawn AND s.basis <> 'named'
        ) keyed
        WINDOW whole AS (PARTITION BY e, a, valid_from), instant AS (PARTITION BY e, a, valid_from, issued_at)
    ) s
    LEFT JOIN current."document/url" url ON url.e = s.document
    WHERE s.differs;

-- These two names remain for the programs that call them.
CREATE OR REPLACE FUNCTION known(wanted text, moment timestamptz, entities bigint[] DEFAULT NULL)
RETURNS TABLE (e bigint, a text, v text, tx bigint) LANGUAGE sql STABLE AS $$
    SELECT * FROM factstore.known(wanted, moment, entities)
$$;

DROP FUNCTION claims, issue_time;
CREATE FUNCTION claims(ident text, entities bigint[])
RETURNS TABLE (e bigint, v text, holds boolean, counts_from timestamptz, tiebreak text, tx bigint) LANGUAGE sql STABLE AS $$
    SELECT DISTINCT ON (e, rank) e, v, kind IN ('stated', 'named'), counts_from, rank, tx FROM factstore.claims(ident, entities)
    WHERE v IS NOT NULL AND NOT upcoming ORDER BY e, rank, kind = 'stated' DESC
$$;
