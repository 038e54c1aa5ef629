-- Format 4 stores the same data as format 3. Its routines are split into steps, and some have new names.

-- What a call changes, found by comparing it with the current values.
CREATE TYPE fs.diff AS (
    changes      fs.change[],  -- NULL if there are none
    logged       integer[],    -- the positions of the facts that change something
    retracts     boolean,      -- whether any change is a retraction
    touches_old  boolean,      -- whether any is about an entity that existed before
    problems     jsonb         -- facts that contradict each other, or NULL
);
ALTER TYPE fs.sourcing RENAME ATTRIBUTE source_slot TO source_pos;

-- These are renamed, or their arguments or results are.
DROP FUNCTION IF EXISTS
    fs.rare_holder, fs.rare_lookup, fs.rare_former_holders, fs.unusual_identity_string, fs.has_news, fs.filed_claims,
    fs.turned_by, fs.resting_on, fs.disown_links, fs.follow_dates, fs.is_of_the_kernel, fs.counts, fs.slot_of,
    fs.typed_facts, fs.compare_in_one_pass, fs.identity_problems, fs.call_claims, fs.write_claims,
    fs.standing_claims, fs.winners, fs.settlement;
