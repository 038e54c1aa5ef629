-- The schema `asof` has the views of `current` again, for scripts that were written for the peer.
-- A pack or a user may have had the name first. Their schema is then left alone, and the store does without ours.

CREATE OR REPLACE FUNCTION fs.has_asof() RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT coalesce(obj_description(to_regnamespace('asof'), 'pg_namespace') = 'factstore: the same as current', false)
$$;

CREATE OR REPLACE FUNCTION fs.create_asof_view(view_name text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF fs.has_asof() THEN
        IF to_regclass(format('asof.%I', view_name)) IS NULL THEN
            EXECUTE format('CREATE VIEW asof.%1$I AS TABLE current.%1$I', view_name);
        END IF;
    END IF;
END $$;

-- No migration can do this: a restore learns of the packs' schemas only after those have run.
CREATE OR REPLACE FUNCTION fs.create_asof() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF to_regnamespace('asof') IS NULL AND NOT EXISTS (SELECT FROM fs.pack WHERE schema = 'asof') THEN
        CREATE SCHEMA asof;
        COMMENT ON SCHEMA asof IS 'factstore: the same as current';
        GRANT USAGE ON SCHEMA asof TO :"readers";
        ALTER DEFAULT PRIVILEGES IN SCHEMA asof GRANT SELECT ON TABLES TO :"readers";
    END IF;
    PERFORM fs.create_asof_view(relname) FROM pg_class
    WHERE relnamespace = 'current'::regnamespace AND (relname = 'facts' OR relname IN (SELECT ident FROM fs.attribute));
END $$;

-- Gives the name up to a pack. It fails if anything else is in the schema, or is built on its views.
CREATE OR REPLACE FUNCTION fs.drop_asof() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF fs.has_asof() THEN
        EXECUTE (SELECT 'DROP VIEW IF EXISTS asof.facts' || string_agg(format(', asof.%I', ident), '') FROM fs.attribute);
        DROP SCHEMA asof;
    END IF;
END $$;

SELECT fs.create_asof();
