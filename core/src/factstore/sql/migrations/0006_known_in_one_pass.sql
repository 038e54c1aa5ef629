-- Format 6 stores the same data as format 5. fs.known_whole has taken in the work of fs.undisputed.

DROP FUNCTION IF EXISTS fs.undisputed;
