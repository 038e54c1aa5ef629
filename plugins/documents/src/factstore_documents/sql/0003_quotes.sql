-- Statements gain `passage`: their quote, with personal data masked.

CREATE OR REPLACE VIEW statements AS
    SELECT statement, e, CASE WHEN is_replaced THEN (factstore.moved(a, v)).ident ELSE a END AS a,
           CASE WHEN is_replaced THEN (factstore.moved(a, v)).v ELSE v END AS v,
           document, issued_at, basis, confidence, place, withdrawn, tx, valid_from,
           (SELECT v FROM current."statement/quote" WHERE e = statement) AS passage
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
