-- Names for the special numbers: attribute ranges, the infinite transaction ID, and pairs. Postgres inlines them all.
--
-- An attribute's number gives its type: each type has a range of a million, in the order of fs.value_type. The indexes
-- on values are partial, by range. Where an attribute is not a constant, a query must add its range to use the index,
-- as in `a = evidence AND v_ref = source AND fs.is_ref(a)`.

CREATE OR REPLACE FUNCTION fs.is_string(a integer) RETURNS boolean IMMUTABLE PARALLEL SAFE RETURN a < 2000000;
CREATE OR REPLACE FUNCTION fs.is_decimal(a integer) RETURNS boolean IMMUTABLE PARALLEL SAFE RETURN a BETWEEN 2000000 AND 2999999;
CREATE OR REPLACE FUNCTION fs.is_boolean(a integer) RETURNS boolean IMMUTABLE PARALLEL SAFE RETURN a BETWEEN 3000000 AND 3999999;
CREATE OR REPLACE FUNCTION fs.is_date(a integer) RETURNS boolean IMMUTABLE PARALLEL SAFE RETURN a BETWEEN 4000000 AND 4999999;
CREATE OR REPLACE FUNCTION fs.is_instant(a integer) RETURNS boolean IMMUTABLE PARALLEL SAFE RETURN a BETWEEN 5000000 AND 5999999;
CREATE OR REPLACE FUNCTION fs.is_ref(a integer) RETURNS boolean IMMUTABLE PARALLEL SAFE RETURN a >= 6000000;

-- The condition of the index on strings, which holds every string that is an identity.
CREATE OR REPLACE FUNCTION fs.is_short_string(a integer, v_string text) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN fs.is_string(a) AND fs.is_short(v_string);

-- Always true, but it lets a search by attribute alone use the partial indexes. Views call it, so it spells the
-- ranges out: each further function would need a grant to readers, and add to the planning of their queries.
CREATE OR REPLACE FUNCTION fs.is_indexed(a integer, v_string text) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN (a < 2000000 AND fs.is_short(v_string)) OR (a < 2000000 AND fs.is_long(v_string))
        OR a BETWEEN 2000000 AND 2999999 OR a BETWEEN 3000000 AND 5999999 OR a >= 6000000;

-- A transaction ID that is later than any. As a horizon, it means the present.
CREATE OR REPLACE FUNCTION fs.infinite_tx() RETURNS bigint IMMUTABLE PARALLEL SAFE RETURN 9223372036854775807;

-- A pair is an entity and an attribute as one number, which is quick to hash. It is unique up to a trillion entities.
CREATE OR REPLACE FUNCTION fs.pair(e bigint, a integer) RETURNS bigint IMMUTABLE RETURN (e << 23) + a;
CREATE OR REPLACE FUNCTION fs.pair_entity(pair bigint) RETURNS bigint IMMUTABLE RETURN pair >> 23;
CREATE OR REPLACE FUNCTION fs.pair_attribute(pair bigint) RETURNS integer IMMUTABLE RETURN (pair & 8388607)::integer;
