-- Adds `project`: the key of the project that a memory belongs to, or 'user'. A memory that names none belongs to
-- the project that it is about. If that one's folder is unknown, its key is made from its name.
CREATE OR REPLACE VIEW memories AS
    SELECT content.e AS id,
           (SELECT v FROM current."memory/entity" WHERE e = content.e) AS entity,
           coalesce((SELECT v FROM current."memory/layer" WHERE e = content.e), 'context') AS layer,
           content.v AS content,
           coalesce((SELECT v FROM current."memory/importance" WHERE e = content.e), 0.5) AS importance,
           (SELECT v FROM current."memory/thread" WHERE e = content.e) AS thread,
           coalesce((SELECT v FROM current."memory/occurred_at" WHERE e = content.e), learned.at) AS occurred_at,
           (SELECT v FROM current."memory/source" WHERE e = content.e) AS source,
           coalesce((SELECT v FROM current."memory/protected" WHERE e = content.e), false) AS protected,
           coalesce((SELECT v FROM current."memory/done" WHERE e = content.e), false) AS done,
           (SELECT v FROM current."memory/superseded_by" WHERE e = content.e) AS superseded_by,
           (SELECT v FROM current."fs/name" WHERE e = learned.actor) AS learned_by,
           learned.at AS learned_at,
           coalesce(
               (SELECT v FROM current."memory/project" WHERE e = content.e),
               (SELECT CASE WHEN about.key ~ '^project:/([^/]|$)' THEN about.key ELSE 'project:' || lower(about.name) END
                FROM entities about
                WHERE about.id = (SELECT v FROM current."memory/entity" WHERE e = content.e) AND about.kind = 'project'),
               'user') AS project
    FROM current."memory/content" content, LATERAL (
        SELECT actor, at FROM factstore.transactions
        WHERE tx = coalesce((SELECT tx FROM current."memory/hash" WHERE e = content.e), content.tx) OFFSET 0
    ) learned;

-- The memories that name each project: all of them if `ids` is NULL.
CREATE FUNCTION read_projects(ids bigint[]) RETURNS TABLE (project text, memories json)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT v, json_agg(e) FROM current."memory/project" WHERE ids IS NULL OR e = ANY (ids) GROUP BY v;
END $$;
