-- What each kind of login may call. Writers, erasers and the sandbox are all readers too.

-- Views call these with the reader's rights.
GRANT EXECUTE ON FUNCTION
    fs.as_text, fs.is_short, fs.is_long, fs.is_within, fs.is_indexed, fs.refuse_old_snapshot, fs.logged_text, fs.known_in,
    fs.live_rows, fs.stale_entities, factstore.overdue, factstore.as_of, factstore.horizon, factstore.transaction_at
TO :"readers";

GRANT EXECUTE ON ROUTINE
    factstore.format, factstore.actor, factstore.vocabulary, factstore.resolve, factstore.facts_about,
    factstore.referrers, factstore.stamps, factstore.changes, factstore.catch_up, factstore.counts,
    factstore.voided, factstore.pack_rows, factstore.settle, factstore.claims, factstore.known, factstore.former_holders,
    factstore.ever_claimed, factstore.moved, factstore.unsettled, factstore.sourced_claims,
    factstore.refresh_kinds, factstore.refresh_kinds_step, factstore.kinds_are_stored, factstore.require_same_kinds,
    factstore.list_kinds, factstore.kind_caveats, factstore.define_kinds
TO :"readers";

GRANT EXECUTE ON ROUTINE
    factstore.transact, factstore.transact_claims, factstore.write, factstore.register, factstore.retire_check,
    factstore.revert_scope, factstore.revert_scope_of_sources, factstore.revert_plan, factstore.leave_unsettled,
    factstore.release_keys, factstore.lift_erasure, factstore.move_plan, factstore.move_attribute
TO :"writers";
GRANT EXECUTE ON FUNCTION factstore.excise, factstore.resample TO :"erasers";

-- A function's new owner needs CREATE on its schema, but only while it is handed over.
GRANT CREATE ON SCHEMA factstore TO :"sandbox";
ALTER FUNCTION factstore.run_query OWNER TO :"sandbox";
REVOKE CREATE ON SCHEMA factstore FROM :"sandbox";
GRANT EXECUTE ON FUNCTION factstore.run_query TO :"readers";
GRANT EXECUTE ON FUNCTION factstore.views_of_the_present TO :"sandbox";
