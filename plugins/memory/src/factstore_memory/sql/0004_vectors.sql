-- What an embedding model makes of each memory's text. Machines that share a store may use different models.
CREATE TABLE vector (
    memory   bigint NOT NULL,
    model    text NOT NULL,
    tx       bigint NOT NULL,  -- the transaction that wrote the text
    numbers  bytea NOT NULL,   -- a signed byte each
    PRIMARY KEY (memory, model)
);

-- Those whose text is still the memory's, joined in the order of `memories`.
CREATE FUNCTION saved_vectors(wanted_model text, ids bigint[], OUT memories json, OUT vectors bytea)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    SELECT coalesce(json_agg(saved.memory), '[]'), coalesce(string_agg(saved.numbers, ''), '') INTO memories, vectors
    FROM memory.vector saved
    WHERE saved.memory = ANY (ids) AND saved.model = wanted_model
      AND saved.tx = (SELECT tx FROM current."memory/content" WHERE e = saved.memory);
END $$;

-- Leaves out those whose text has gone or changed while the vector was made.
CREATE FUNCTION save_vectors(new_model text, ids bigint[], txs bigint[], vectors bytea[])
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = memory, pg_temp SET jit = off AS $$
BEGIN
    PERFORM set_config('synchronous_commit', 'off', true);
    -- An excision that has deleted from the table commits before this lock is ours, and any other deletes after us.
    LOCK TABLE vector IN SHARE ROW EXCLUSIVE MODE;
    INSERT INTO vector SELECT given.id, new_model, given.tx, given.numbers FROM unnest(ids, txs, vectors) given (id, tx, numbers)
    WHERE given.tx = (SELECT tx FROM current."memory/content" WHERE e = given.id)
    ON CONFLICT (memory, model) DO UPDATE SET tx = excluded.tx, numbers = excluded.numbers;
END $$;

-- Deletes these memories' vectors of texts that have been forgotten or changed.
CREATE FUNCTION drop_stale_vectors(ids bigint[])
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = memory, pg_temp SET jit = off AS $$
BEGIN
    DELETE FROM vector WHERE memory = ANY (ids)
    AND tx IS DISTINCT FROM (SELECT content.tx FROM current."memory/content" content WHERE content.e = vector.memory);
END $$;

-- Entries follow the log, whatever wrote to it and whichever release reads it. So vectors follow the entries.
CREATE FUNCTION drop_vectors_of_entries()
RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = memory, pg_temp AS $$
BEGIN
    PERFORM drop_stale_vectors(ARRAY(SELECT memory FROM gone));
    RETURN NULL;
END $$;

CREATE TRIGGER drop_vectors AFTER DELETE ON entry REFERENCING OLD TABLE AS gone
FOR EACH STATEMENT EXECUTE FUNCTION drop_vectors_of_entries();
