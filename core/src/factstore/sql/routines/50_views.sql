-- What SQL readers see: time travel, the views over all facts, and those made for each attribute.

-- The newest transaction at a point in time: an ID, an instant, or the end of a date in UTC.
CREATE OR REPLACE FUNCTION factstore.transaction_at(point text) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    head   bigint;
    moment timestamptz;
BEGIN
    -- A transaction's own ID is the usual case, and takes one probe.
    IF point ~ '^[0-9]{1,18}$' THEN
        PERFORM FROM fs.tx WHERE id = point::bigint;
        IF FOUND THEN
            RETURN point;
        END IF;
    END IF;
    head := (SELECT max(id) FROM fs.tx);
    IF point IS NULL THEN
        RETURN head;
    ELSIF point ~ '^[0-9]+$' THEN
        -- Answering would break the promise that an answer as of an ID never changes.
        IF point::numeric > head THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('There is no transaction %s yet: the newest is %s.', point, head);
        END IF;
        RETURN coalesce((SELECT max(id) FROM fs.tx WHERE id <= point::bigint), 0);
    ELSIF point ~ '^\d{4}-\d\d-\d\d$' THEN
        moment := (point || 'T23:59:59.999999Z')::timestamptz;
    ELSIF point ~ '^\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+ ?(Z|[+-]\d\d(:?\d\d)?)$' THEN
        moment := point::timestamptz;
    ELSE
        RAISE invalid_parameter_value USING
            MESSAGE = format('%L is not a transaction ID, a date, or an instant with a time zone.', point);
    END IF;
    RETURN coalesce((SELECT id FROM fs.tx WHERE at <= moment ORDER BY at DESC LIMIT 1), 0);
END $$;

-- The last transaction that views may show.
CREATE OR REPLACE FUNCTION factstore.horizon() RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF coalesce(current_setting('factstore.as_of', true), '') = '' THEN
        RETURN 9223372036854775807;  -- fs.infinite_tx(), which a login cannot name
    END IF;
    -- Every view asks twice, so `query` notes the ID that it has already checked.
    IF current_setting('factstore.as_of') = current_setting('factstore.checked', true) THEN
        RETURN current_setting('factstore.as_of')::bigint;
    END IF;
    RETURN factstore.transaction_at(current_setting('factstore.as_of'));
END $$;

-- The same for views that know nothing of sources' dates. Under known_at they would quietly give
-- today's answer, so they refuse. Outside `query`, they warn of a value that should have taken effect.
CREATE OR REPLACE FUNCTION factstore.as_of() RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF current_setting('factstore.known_at', true) <> '' THEN
        RAISE feature_not_supported USING
            MESSAGE = 'This query reads a view that cannot answer under known_at.',
            HINT = 'Name attributes without a schema, as in "po/etd", or use as_of.';
    ELSIF concat(current_setting('factstore.as_of', true), current_setting('factstore.checked', true)) = '' THEN
        IF factstore.overdue() IS NOT NULL THEN
            RAISE WARNING 'Values that are valid from % have not taken effect yet, so this answer may be out of date.',
                          factstore.overdue()
                USING HINT = 'Run SELECT factstore.settle(), and ask again.';
        END IF;
    END IF;
    RETURN factstore.horizon();
END $$;

-- `tx <= horizon`, in the form that stays out of the planner's estimates (see fs.is_short).
CREATE OR REPLACE FUNCTION fs.is_within(tx bigint, horizon bigint) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN (tx > horizon)::integer <> 1;

CREATE OR REPLACE VIEW fs.named_span AS
    SELECT s.e, t.ident AS a, fs.as_text(s.v_string, s.v_decimal, s.v_boolean, s.v_date, s.v_instant, s.v_ref) AS v,
           s.tx, s.ended
    FROM fs.span s JOIN fs.attribute t ON t.id = s.a
    WHERE fs.is_indexed(s.a, s.v_string);

CREATE OR REPLACE VIEW fs.stamp AS
    SELECT id AS e, 'fs/actor' AS a, actor::text AS v, id AS tx FROM fs.tx
    UNION ALL
    SELECT id, 'fs/at', at::text, id FROM fs.tx;

CREATE OR REPLACE VIEW current.facts AS
    SELECT e, a, v, tx FROM fs.named_span
    WHERE (ended IS NULL OR ended > (SELECT factstore.as_of())) AND fs.is_within(tx, (SELECT factstore.as_of()))
    UNION ALL
    SELECT e, a, v, tx FROM fs.stamp WHERE fs.is_within(tx, (SELECT factstore.as_of()));

CREATE OR REPLACE VIEW history.facts AS
    SELECT e, a, v, tx, op FROM (
        SELECT e, a, v, tx, 'assert' AS op FROM fs.named_span
        UNION ALL SELECT e, a, v, ended, 'retract' FROM fs.named_span WHERE ended IS NOT NULL
        UNION ALL SELECT e, a, v, tx, 'assert' FROM fs.stamp
    ) logged WHERE fs.is_within(tx, (SELECT factstore.as_of()));

CREATE OR REPLACE FUNCTION fs.logged_text(type fs.value_type, v_string text, v_decimal numeric,
                                          v_integer bigint, v_time timestamptz)
RETURNS text LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT CASE type
        WHEN 'string' THEN v_string
        WHEN 'decimal' THEN v_decimal::text
        WHEN 'boolean' THEN (v_integer = 1)::text
        WHEN 'date' THEN (v_time AT TIME ZONE 'UTC')::date::text
        WHEN 'instant' THEN v_time::text
        ELSE v_integer::text
    END
$$;

-- The log itself, quick by transaction. With factstore.transactions it stays readable under known_at.
CREATE OR REPLACE VIEW factstore.log AS
    SELECT l.e, t.ident AS a, fs.logged_text(t.type, l.v_string, l.v_decimal, l.v_integer, l.v_time) AS v,
           l.tx, CASE WHEN l.asserted THEN 'assert' ELSE 'retract' END AS op
    FROM fs.log_entry l JOIN fs.attribute t ON t.id = l.a
    WHERE fs.is_within(l.tx, (SELECT factstore.horizon()));

CREATE OR REPLACE VIEW factstore.transactions AS
    SELECT id AS tx, actor, at FROM fs.tx WHERE fs.is_within(id, (SELECT factstore.horizon()));

-- For `size`, see 82_sizes.sql.
CREATE OR REPLACE FUNCTION fs.create_views(attribute fs.attribute, size integer DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    known  text := 'fs.is_within(tx, (SELECT factstore.as_of()))';
    chosen text := format('a = %s', attribute.id) || CASE
        WHEN attribute.type = 'date' THEN ' AND v_instant IS NULL'
        WHEN attribute.type <> 'string' THEN ''
        WHEN attribute.never_long THEN ' AND fs.is_short(v_string)'
        ELSE ' AND (fs.is_short(v_string) OR fs.is_long(v_string))' END;
    v      text := format('v_%s AS v', attribute.type);
    held   text;
    logged text;
BEGIN
    IF attribute.ident IN ('fs/actor', 'fs/at') THEN
        held := format('SELECT * FROM (SELECT id AS e, %I AS v, id AS tx FROM fs.tx) stamp WHERE %s',
                       substr(attribute.ident, 4), known);
        logged := format('SELECT *, text ''assert'' AS op FROM (%s) held', held);
    ELSE
        held := format('SELECT e, %s, tx FROM fs.%s
                        WHERE %s AND (ended IS NULL OR ended > (SELECT factstore.as_of())) AND %s',
                       v, coalesce('sized_' || size, 'span'), chosen, known);
        -- A branch with a WHERE of its own could not be probed by a join, only read whole.
        logged := format('SELECT e, %1$s, tx, op FROM (
                              SELECT e, a, %4$s, tx, text ''assert'' AS op FROM fs.live
                              UNION ALL SELECT e, a, %4$s, tx, ''assert'' FROM fs.ended
                              UNION ALL SELECT e, a, %4$s, ended, ''retract'' FROM fs.ended
                          ) logged WHERE %2$s AND %3$s', v, chosen, known,
                         'v_' || attribute.type || CASE WHEN attribute.type = 'date' THEN ', v_instant' ELSE '' END);
        -- With no horizon and one table, it takes a third of the time to plan.
        -- Leaving out long strings lets it read the index alone: see factstore.views_of_the_present.
        EXECUTE format('CREATE OR REPLACE VIEW %I.%I AS SELECT e, %s, tx FROM %s %s',
                       CASE WHEN attribute.type = 'string' AND NOT attribute.never_long THEN 'fs_short' ELSE 'fs_present' END,
                       attribute.ident, v, coalesce('fs.sized_' || size || ' WHERE ended IS NULL AND', 'fs.live WHERE'),
                       CASE WHEN attribute.type = 'string' THEN format('a = %s AND fs.is_short(v_string)', attribute.id) ELSE chosen END);
    END IF;
    EXECUTE format('CREATE OR REPLACE VIEW current.%I AS %s', attribute.ident, held);
    EXECUTE format('CREATE OR REPLACE VIEW history.%I AS %s', attribute.ident, logged);
    PERFORM fs.create_asof_view(attribute.ident);
END $$;
