-- The kernel keeps what each export claims. `seen` gains no more rows, and stays as the record from
-- which an upgrade works out the claims of earlier loads.
DROP FUNCTION note_seen, held;
