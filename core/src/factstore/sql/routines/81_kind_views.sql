-- Which kinds a store has, their names and columns, and the making of their relations.

CREATE OR REPLACE FUNCTION fs.namespace_of(ident text) RETURNS text IMMUTABLE RETURN split_part(ident, '/', 1);

-- The attributes that can be columns. A kind's rows are merged already, so they have no use for same_as.
CREATE OR REPLACE VIEW fs.column_attribute AS
    SELECT id, e, ident, fs.namespace_of(ident) AS namespace, is_identity, role FROM fs.attribute
    WHERE ident NOT LIKE 'fs/%' AND coalesce(role, '') NOT IN ('bookkeeping', 'same_as');

-- What packs' manifests declare. A later pack may add to an earlier one's kind.
CREATE OR REPLACE FUNCTION fs.declared_kinds()
RETURNS TABLE (name text, doc text, keys integer[], attributes integer[], namespaces text[])
LANGUAGE sql STABLE AS $$
    WITH part AS (
        SELECT k.key AS name, k.value->>'doc' AS doc, field, item, fs.number_of(item) AS a, row_number() OVER (
            ORDER BY p.actor, field DESC, place) AS place
        FROM fs.pack p, jsonb_each(p.manifest->'kinds') k, unnest('{keys,attributes,namespaces}'::text[]) field,
             jsonb_array_elements_text(k.value->field) WITH ORDINALITY items (item, place)
    )
    SELECT name, (array_agg(doc ORDER BY place) FILTER (WHERE doc IS NOT NULL))[1],
           array_agg(a ORDER BY place) FILTER (WHERE field = 'keys'),
           array_agg(a ORDER BY place) FILTER (WHERE field <> 'namespaces'),
           coalesce(array_agg(item) FILTER (WHERE field = 'namespaces'), '{}')
    FROM part GROUP BY name
$$;

-- The values of the attributes that describe shapes.
CREATE OR REPLACE VIEW fs.shape_value AS
    SELECT l.e, t.role, l.v_string, l.v_ref, l.tx FROM fs.attribute t, LATERAL (
        SELECT * FROM fs.live WHERE a = t.id AND fs.is_indexed(a, v_string) OFFSET 0) l
    WHERE t.role IN ('shape_name', 'shape_signature', 'shape_doc');

-- Changes whenever the kinds' definitions may have.
CREATE OR REPLACE FUNCTION fs.kinds_basis() RETURNS text
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN (SELECT concat_ws(' ', (SELECT revision FROM fs.store), count(*), max(tx)) FROM fs.shape_value);
END $$;

-- An attribute, and then each one that it has been moved to.
CREATE OR REPLACE FUNCTION fs.with_moves(attribute integer) RETURNS integer[]
LANGUAGE sql STABLE AS $$
    WITH RECURSIVE moved (id) AS (
        SELECT attribute UNION SELECT t.moved_to FROM moved JOIN fs.attribute t USING (id) WHERE t.moved_to IS NOT NULL
    ) SELECT array_agg(id) FROM moved
$$;

-- Every kind that the store should have, in the order in which they get to choose their names.
-- `attributes` are the columns that it has even while none of its entities uses them.
CREATE OR REPLACE FUNCTION fs.wanted_kinds()
RETURNS TABLE (origin text, name text, title text, doc text, keys integer[], needs integer[], attributes integer[])
LANGUAGE sql STABLE SET jit = off AS $$
    WITH declared AS MATERIALIZED (
        SELECT * FROM fs.declared_kinds()
    ), free AS MATERIALIZED (  -- what no pack's kind lists
        SELECT * FROM fs.column_attribute WHERE id NOT IN (SELECT unnest(attributes) FROM declared)
    ), keyed AS (
        SELECT 'pack:' || name AS origin, name, doc, 0::bigint AS place,
               keys || ARRAY(SELECT id FROM free WHERE namespace = ANY (namespaces) AND is_identity ORDER BY e) AS keys,
               attributes || ARRAY(SELECT id FROM free WHERE namespace = ANY (namespaces) ORDER BY e) AS attributes
        FROM declared
        UNION ALL
        SELECT 'namespace:' || namespace, namespace, NULL, min(e) FILTER (WHERE is_identity),
               array_agg(id ORDER BY e) FILTER (WHERE is_identity), array_agg(id ORDER BY NOT is_identity, e)
        FROM free WHERE namespace NOT IN (SELECT unnest(namespaces) FROM declared)
        GROUP BY namespace HAVING bool_or(is_identity AND role IS DISTINCT FROM 'shape_name')
    ), shape AS (
        SELECT *, trim('_' FROM regexp_replace(lower(title), '[^[:alnum:]]+', '_', 'g')) AS name FROM (
            SELECT s.e, min(v_string) FILTER (WHERE s.role = 'shape_name') AS title,
                   min(v_string) FILTER (WHERE s.role = 'shape_doc') AS doc,
                   array_agg(t.id ORDER BY NOT t.is_identity, t.e) FILTER (WHERE s.role = 'shape_signature') AS needs
            FROM fs.shape_value s LEFT JOIN fs.column_attribute t ON t.id = (
                SELECT moves[cardinality(moves)] FROM fs.attribute named, fs.with_moves(named.id) moves WHERE named.e = s.v_ref)
            GROUP BY s.e
        ) described WHERE title IS NOT NULL AND needs IS NOT NULL AND num_nulls(VARIADIC needs) = 0
    ), alike AS (  -- a shape with the name and a key of another kind only describes that one
        SELECT k.origin, s.* FROM keyed k JOIN shape s ON k.name IN (s.name, s.name || 's', left(s.name, -1) || 'ies') AND k.keys && s.needs
        WHERE k.name = s.name OR k.place = 0
    )
    SELECT origin, name, title, doc, keys, needs, attributes FROM (
        SELECT k.origin, k.name, s.title, coalesce(k.doc, s.doc) AS doc,
               ARRAY(SELECT unnest(fs.with_moves(key)) FROM unnest(keys) key) AS keys, '{}'::integer[] AS needs, attributes, place
        FROM keyed k LEFT JOIN LATERAL (SELECT * FROM alike WHERE origin = k.origin ORDER BY e LIMIT 1) s ON true
        UNION ALL
        SELECT 'shape:' || e, coalesce(nullif(name, ''), 'shape'), title, doc,
               ARRAY(SELECT id FROM fs.attribute WHERE id = ANY (needs) AND is_identity ORDER BY e), needs,
               needs || ARRAY(SELECT id FROM free WHERE namespace = (SELECT namespace FROM free WHERE id = needs[1])
                              ORDER BY e), e
        FROM shape WHERE e NOT IN (SELECT e FROM alike)
    ) every ORDER BY place, name LIMIT 300
$$;

-- Gives a kind further columns, up to its limit. Where names would clash, the newcomers take their namespaces.
CREATE OR REPLACE FUNCTION fs.add_columns(kind_origin text, wanted integer[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    kind  fs.kind := (SELECT k FROM fs.kind k WHERE origin = kind_origin);
    added record;
BEGIN
    IF kind.attributes @> wanted THEN
        RETURN;
    END IF;
    FOR added IN
        SELECT id, ident, short, count(*) OVER (PARTITION BY short) > 1 AS clashes
        FROM fs.column_attribute, split_part(ident, '/', 2) short
        WHERE id = ANY (wanted) AND id <> ALL (kind.attributes)
        ORDER BY array_position(wanted, id) LIMIT 250 - cardinality(kind.attributes)
    LOOP
        kind.attributes := kind.attributes || added.id;
        kind.columns := kind.columns || (
            SELECT choice FROM unnest(ARRAY[CASE WHEN NOT added.clashes THEN added.short END,
                                            replace(added.ident, '/', '_'), added.ident]) choice
            WHERE choice <> ALL (kind.columns || text 'e') LIMIT 1);
    END LOOP;
    UPDATE fs.kind k SET attributes = kind.attributes, columns = kind.columns WHERE k.origin = kind_origin;
END $$;

-- Brings fs.kind into line with the wanted kinds. A kind keeps its name, unless a pack wants it or its shape is renamed.
CREATE OR REPLACE FUNCTION fs.name_kinds() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    wanted record;
    base   text;
    chosen text;
BEGIN
    DELETE FROM fs.kind WHERE origin NOT IN (SELECT origin FROM fs.wanted_kinds());
    FOR wanted IN SELECT * FROM fs.wanted_kinds() LOOP
        base := wanted.name::name;
        WHILE octet_length(base) > 59 AND wanted.origin LIKE 'shape:%' LOOP
            base := left(base, -1);
        END LOOP;
        SELECT choice INTO chosen
        FROM generate_series(1, 301) n, LATERAL (SELECT CASE WHEN n = 1 THEN base ELSE left(base, 59) || '_' || n END) c (choice)
        WHERE (n = 1 AND wanted.origin LIKE 'pack:%') OR choice NOT IN (SELECT name FROM fs.kind WHERE origin <> wanted.origin)
        ORDER BY wanted.origin LIKE 'pack:%' AND n = 1 DESC,
                 choice = (SELECT name FROM fs.kind WHERE origin = wanted.origin) DESC, n LIMIT 1;
        INSERT INTO fs.kind AS k (origin, name) VALUES (wanted.origin, chosen)
        ON CONFLICT (origin) DO UPDATE SET name = excluded.name WHERE k.name <> excluded.name;
        PERFORM fs.add_columns(wanted.origin, wanted.attributes);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION fs.column_type(spec fs.kind_spec, a integer) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT ('{text,numeric,boolean,date,timestamptz,bigint}'::text[])[a / 1000000]
           || CASE WHEN a = ANY (spec.arrays) THEN '[]' ELSE '' END
$$;

-- An array's header is larger than most values, and most arrays have one. So a table keeps those in a plain column.
CREATE OR REPLACE FUNCTION fs.stored_value(spec fs.kind_spec, a integer) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format(CASE WHEN a = ANY (spec.arrays) THEN 'CASE WHEN a%1$s IS NULL THEN several%1$s ELSE ARRAY[a%1$s] END'
                       ELSE 'a%s' END, a)
$$;

-- The SQL that makes a kind's two views. A column that its table lacks has no value in any stored row.
CREATE OR REPLACE FUNCTION fs.view_script(kind fs.kind, doc text, spec fs.kind_spec, stored integer[]) RETURNS text
LANGUAGE sql STABLE AS $$
    -- No join probes the UNION, since it has a function in it. That is as well: the live rows have no index.
    -- The WHERE leaves out the stale stored rows. It is worded with <>, which the planner takes to be nearly always true.
    SELECT format($script$
        CREATE OR REPLACE VIEW fs_stored.%1$I (e, %2$s) AS %3$s;
        CREATE OR REPLACE VIEW kinds.%1$I (e, %2$s) AS SELECT e, %4$s FROM (
            SELECT false, s.* FROM (%3$s) s
            UNION ALL SELECT true, l.* FROM fs.live_rows(%6$L::fs.kind_spec) l (e bigint, %5$s)
        ) both_parts (is_live, e, %4$s)
        WHERE is_live OR (e > (SELECT factstore.horizon())
                          OR e IN (SELECT fs.stale_entities(%6$L::fs.kind_spec)))::integer <> 1;
        COMMENT ON VIEW kinds.%1$I IS %7$L;
        COMMENT ON COLUMN kinds.%1$I.e IS 'The entity''s ID. Refs in other kinds hold it.';
        %8$s$script$,
        kind.name, string_agg(quote_ident(c.name), ', ' ORDER BY place),
        format(CASE WHEN stored = '{}' THEN 'SELECT NULL::bigint, %s WHERE false' ELSE 'SELECT e, %s FROM fs.kind_%s' END,
               string_agg(CASE WHEN c.a = ANY (stored) THEN fs.stored_value(spec, c.a) ELSE 'NULL::' || fs.column_type(spec, c.a) END,
                          ', ' ORDER BY place), spec.number),
        string_agg('a' || c.a, ', ' ORDER BY place),
        string_agg(format('a%s %s', c.a, fs.column_type(spec, c.a)), ', ' ORDER BY place), spec, doc,
        string_agg(format('COMMENT ON COLUMN kinds.%I.%I IS %L;', kind.name, c.name, (
            SELECT coalesce('Replaced by ' || (SELECT ident FROM fs.attribute WHERE e = t.replaced_by) || '. ', '') || l.v_string
            FROM fs.attribute t, LATERAL (SELECT v_string FROM fs.live WHERE e = t.e AND a = fs.number_of('fs/doc') OFFSET 0) l
            WHERE t.id = c.a)), ' ' ORDER BY place))
    FROM unnest(kind.attributes, kind.columns) WITH ORDINALITY c (a, name, place)
$$;

-- Adds columns to a kind's stored table, with an index on each key, ref and time.
CREATE OR REPLACE FUNCTION fs.store_columns(spec fs.kind_spec, added integer[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    t fs.attribute;
BEGIN
    IF to_regclass('fs.kind_' || spec.number) IS NULL THEN
        EXECUTE format('CREATE TABLE fs.kind_%s (e bigint PRIMARY KEY WITH (fillfactor = 100))', spec.number);
    END IF;
    -- The widest fixed types first, so that rows need no padding.
    FOR t IN SELECT * FROM fs.attribute WHERE id = ANY (added) ORDER BY id DESC LOOP
        EXECUTE format('ALTER TABLE fs.kind_%s ADD a%s %s', spec.number, t.id, rtrim(fs.column_type(spec, t.id), '[]'));
        IF t.id = ANY (spec.arrays) THEN
            EXECUTE format('ALTER TABLE fs.kind_%s ADD several%s %s', spec.number, t.id, fs.column_type(spec, t.id));
        ELSIF t.is_identity OR t.type = 'ref' THEN
            EXECUTE format('CREATE INDEX ON fs.kind_%s USING %s (a%3$s) WITH (fillfactor = 100) WHERE a%3$s IS NOT NULL', spec.number,
                           CASE WHEN t.type = 'string' AND NOT t.never_long THEN 'hash' ELSE 'btree' END, t.id);
        ELSIF t.type IN ('date', 'instant') THEN
            EXECUTE format('CREATE INDEX ON fs.kind_%s USING brin (a%s) WITH (pages_per_range = 16, autosummarize = on)',
                           spec.number, t.id);
        END IF;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION fs.drop_stored(made fs.kind_view) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP VIEW fs_stored.%I', made.name);
    IF made.stored <> '{}' THEN
        EXECUTE format('DROP TABLE fs.kind_%s', (made.spec).number);
    END IF;
    DELETE FROM fs.kind_progress WHERE number = (made.spec).number;
END $$;

-- Makes a kind's relation, or changes it as little as will do. `made` is NULL for a new one.
CREATE OR REPLACE FUNCTION fs.make_view(
    kind fs.kind, title text, doc text, spec fs.kind_spec, made fs.kind_view, is_rebuilt boolean
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stored  integer[] := CASE WHEN is_rebuilt THEN '{}' ELSE made.stored END;
    awaited integer[];
    script  text;
BEGIN
    spec.number := CASE WHEN is_rebuilt THEN nextval('fs.kind_number') ELSE (made.spec).number END;
    awaited := ARRAY(SELECT a FROM fs.kind_progress p, unnest(p.awaited) a
                     WHERE p.number = spec.number AND a = ANY (spec.attributes) AND a <> ALL (stored));
    script := fs.view_script(kind, doc, spec, stored || awaited);
    IF sha256(convert_to(script, 'UTF8')) = made.script AND made.obstacle IS NULL AND made.title IS NOT DISTINCT FROM title THEN
        RETURN;
    END IF;
    IF made.name IS NULL AND to_regclass(format('kinds.%I', kind.name)) IS NOT NULL THEN
        RAISE duplicate_table;
    ELSIF made.name <> kind.name THEN
        EXECUTE format('ALTER VIEW kinds.%1$I RENAME TO %2$I; ALTER VIEW fs_stored.%1$I RENAME TO %2$I', made.name, kind.name);
        made.name := kind.name;
    END IF;
    IF is_rebuilt AND made.name IS NOT NULL THEN
        -- Users' own views of it can stay, unless a column's type changes.
        IF EXISTS (SELECT FROM unnest((made.spec).attributes) a
                   WHERE fs.column_type(spec, a) <> fs.column_type(made.spec, a)) THEN
            EXECUTE format('DROP VIEW kinds.%I', made.name);
        ELSE
            EXECUTE script;
        END IF;
        PERFORM fs.drop_stored(made);
    END IF;
    IF is_rebuilt THEN
        -- It has no rows until the first value that makes a member.
        INSERT INTO fs.kind_progress (number, tx)
        SELECT spec.number, least(min(s.tx) - 1, (SELECT max(id) FROM fs.tx))
        FROM unnest(CASE WHEN spec.needs = '{}' THEN spec.keys ELSE spec.needs[:1] END) key, LATERAL (
            SELECT tx FROM fs.span WHERE a = key AND fs.is_indexed(a, v_string) OFFSET 0) s;
    ELSIF awaited <> '{}' THEN
        PERFORM fs.store_columns(spec, awaited);
    END IF;
    EXECUTE script;
    DELETE FROM fs.kind_view WHERE origin = kind.origin;
    INSERT INTO fs.kind_view
    VALUES (kind.origin, kind.name, title, doc, kind.columns, spec, stored || awaited, sha256(convert_to(script, 'UTF8')));
END $$;

-- Brings the relations into line with the vocabulary. One that a reader's transaction holds is left for the next time,
-- since other readers would queue behind us. The caller holds fs.kinds_lock.
CREATE OR REPLACE FUNCTION fs.define_kinds() RETURNS void
LANGUAGE plpgsql SET lock_timeout = '100ms' SET jit = off AS $$
DECLARE
    step       record;
    meant      fs.kind_spec;
    is_rebuilt boolean;
BEGIN
    UPDATE fs.kinds_defined SET basis = fs.kinds_basis(), is_held_up = false;
    PERFORM fs.name_kinds();
    -- Those that give up a name come first.
    FOR step IN
        SELECT k AS kind, v AS made, w.title, w.doc, w.keys, w.needs, w.origin IS NULL AS is_gone
        FROM (fs.wanted_kinds() w JOIN fs.kind k USING (origin)) FULL JOIN fs.kind_view v USING (origin)
        ORDER BY w.origin IS NOT NULL, v.name IS NULL, origin
    LOOP
        meant := ROW(NULL, step.keys, step.needs, fs.with_role('same_as'), (step.kind).attributes,
                    ARRAY(SELECT id FROM fs.attribute WHERE many AND id = ANY ((step.kind).attributes) ORDER BY id));
        is_rebuilt := NOT step.is_gone AND (
            (meant.keys, meant.needs, meant.same_as) IS DISTINCT FROM (
                ((step.made).spec).keys, ((step.made).spec).needs, ((step.made).spec).same_as)
            OR EXISTS (SELECT FROM unnest(((step.made).spec).attributes) a
                       WHERE (a = ANY (meant.arrays)) <> (a = ANY (((step.made).spec).arrays))));
        BEGIN
            IF step.is_gone THEN
                EXECUTE format('DROP VIEW kinds.%I', (step.made).name);
                PERFORM fs.drop_stored(step.made);
                DELETE FROM fs.kind_view WHERE origin = (step.made).origin;
            ELSE
                PERFORM fs.make_view(step.kind, step.title, step.doc, meant, step.made, is_rebuilt);
            END IF;
        EXCEPTION WHEN lock_not_available OR deadlock_detected OR dependent_objects_still_exist OR duplicate_table THEN
            UPDATE fs.kinds_defined SET is_held_up = true;
            UPDATE fs.kind_view SET is_wrong = is_rebuilt, wanted = CASE WHEN NOT step.is_gone THEN meant END, obstacle = CASE SQLSTATE
                WHEN '2BP01' THEN 'another view depends on it' WHEN '42P07' THEN 'its new name is in use'
                ELSE 'an open transaction has read it' END
            WHERE origin = (step.made).origin;
        END;
    END LOOP;
    UPDATE fs.kind_view v SET own = sole.attributes FROM (
        SELECT origin, array_agg(a ORDER BY a) AS attributes FROM (
            SELECT min(origin) AS origin, a FROM fs.wanted_kinds(), unnest(attributes) a
            WHERE needs = '{}' GROUP BY a HAVING count(DISTINCT origin) = 1
        ) claimed GROUP BY origin
    ) sole WHERE sole.origin = v.origin AND sole.attributes <> v.own;
END $$;
