-- What the SDK is told about kinds.

-- The kinds as their relations have them, for `Store.kinds`. One that could not be changed also has what is `wanted`.
CREATE OR REPLACE FUNCTION factstore.list_kinds() RETURNS json
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(json_agg(json_build_object(
        'name', v.name, 'origin', split_part(origin, ':', 1), 'title', v.title, 'doc', v.doc, 'spec', v.spec,
        'columns', v.columns, 'total', p.total, 'obstacle', v.obstacle, 'wanted', v.wanted,
        'wanted_columns', k.columns[:cardinality((v.wanted).attributes)]) ORDER BY v.name), '[]')
    FROM fs.kind_view v JOIN fs.kind_progress p ON p.number = (v.spec).number LEFT JOIN fs.kind k USING (origin)
$$;

-- What a query of these kinds could miss. A row with `entities` counts those that have one of a kind's own attributes,
-- and for lack of a key are of no kind. A row with a `column_name` is for a column whose attribute is replaced.
CREATE OR REPLACE FUNCTION factstore.kind_caveats(names text[])
RETURNS TABLE (kind text, ident text, entities bigint, column_name text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT v.name, min((SELECT min(t.ident) FROM fs.attribute t WHERE id = ANY (v.own) AND id = ANY (s.attributes))),
           sum(s.entities)::bigint, NULL
    FROM fs.kind_view v JOIN fs.signature_count s ON s.attributes && v.own AND NOT s.attributes && ((v.spec).keys || (v.spec).same_as)
    WHERE v.name = ANY (names)
      AND NOT EXISTS (SELECT FROM fs.kind_view k WHERE fs.is_member((k.spec).keys, (k.spec).needs, s.attributes) OFFSET 0)
    GROUP BY v.name
    UNION ALL
    SELECT v.name, (SELECT newer.ident FROM fs.attribute newer WHERE newer.e = t.replaced_by), NULL,
           v.columns[array_position((v.spec).attributes, t.id)]
    FROM fs.attribute t JOIN fs.kind_view v ON t.id = ANY ((v.spec).attributes)
    WHERE t.replaced_by IS NOT NULL AND v.name = ANY (names);
END $$;
