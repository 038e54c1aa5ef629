-- What saved_entries gives, as an array for each column, which takes half as long to make.
CREATE FUNCTION saved_columns(wanted_version integer)
RETURNS TABLE (tx bigint, memory json, entity json, at json, importance json, protected json, done json, asks json,
               layer json, thread json, terms json, summarizes json)
LANGUAGE sql STABLE SET jit = off AS $$
    SELECT * FROM memory.saved_until(wanted_version) until, LATERAL (
        SELECT json_agg(e.memory), json_agg(e.entity), json_agg(e.at), json_agg(e.importance), json_agg(e.protected),
               json_agg(e.done), json_agg(e.asks), json_agg(e.layer), json_agg(e.thread), json_agg(e.terms),
               json_agg(e.summarizes)
        FROM memory.entry e WHERE until > 0
    ) saved
$$;
