-- The entries as plain rows, which Postgres sends four times sooner than it makes JSON of them.
CREATE FUNCTION saved_rows(wanted_version integer) RETURNS SETOF entry LANGUAGE sql STABLE AS $$
    SELECT * FROM memory.entry WHERE (SELECT memory.saved_until(wanted_version)) > 0
$$;
