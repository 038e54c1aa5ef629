-- Two helpers for core.rate, of which only one gives rows: attributes' views refuse to be read under known_at.

-- The greatest key in a range that has a rate. It follows as_of.
CREATE FUNCTION _latest_rate(after text, up_to text) RETURNS TABLE (e bigint, key text, rate numeric)
LANGUAGE plpgsql STABLE STRICT ROWS 1
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_sort = off SET jit = off AS $$
BEGIN
    IF coalesce(current_setting('factstore.known_at', true), '') = '' THEN
        RETURN QUERY SELECT k.e, k.v, r.v
        FROM current."core/rate_key" k, LATERAL (SELECT x.v FROM current."core/rate" x WHERE x.e = k.e OFFSET 0) r
        WHERE k.v > after AND k.v <= up_to AND r.v > 0 ORDER BY k.v DESC LIMIT 1;
    END IF;
END $$;

-- Every rate that was known at factstore.known_at.
CREATE FUNCTION _known_rates() RETURNS TABLE (e bigint, key text, rate numeric)
LANGUAGE plpgsql STABLE ROWS 100 SET jit = off AS $$
DECLARE
    moment timestamptz := nullif(current_setting('factstore.known_at', true), '');
BEGIN
    IF moment IS NOT NULL THEN
        RETURN QUERY SELECT k.e, k.v, r.v::numeric
        FROM factstore.known('core/rate_key', moment) k JOIN factstore.known('core/rate', moment) r ON r.e = k.e
        WHERE r.v::numeric > 0;
    END IF;
END $$;

-- The rate that applies on a day: the latest recorded on or before it, in either direction, and on the same day
-- the direct one. With none there is no row: rates are never chained through a third currency.
-- `rate` multiplies an amount in `source`. `recorded` is the rate as it was written, under `key`, on the entity `e`.
--
-- It has no STRICT or SET, so that the planner inlines it. Under known_at the rates are then ranked once a query.
CREATE FUNCTION rate(source text, target text, day date)
RETURNS TABLE (rate numeric, rate_on date, e bigint, key text, recorded numeric, is_inverse boolean)
LANGUAGE sql STABLE AS $$
    SELECT 1::numeric, NULL::date, NULL::bigint, NULL::text, NULL::numeric, false WHERE source = target
    UNION ALL (
        SELECT CASE WHEN pair.is_inverse THEN trim_scale(1 / latest.rate) ELSE latest.rate END,
               right(latest.key, 10)::date, latest.e, latest.key, latest.rate, pair.is_inverse
        FROM (VALUES (source || '/' || target || '/', false), (target || '/' || source || '/', true)) pair (prefix, is_inverse),
        LATERAL (SELECT pair.prefix || CASE WHEN day > '9999-12-31' THEN '9999-12-31' ELSE to_char(day, 'YYYY-MM-DD') END) last (key),
        LATERAL (
            SELECT * FROM core._latest_rate(pair.prefix, last.key)
            UNION ALL
            SELECT * FROM core._known_rates() known WHERE known.key > pair.prefix AND known.key <= last.key
            ORDER BY 2 DESC LIMIT 1
        ) latest
        WHERE source <> target
        ORDER BY 2 DESC, 6 LIMIT 1
    )
$$;
