
-- The tables of columnar-ingest. They belong to whoever calls these functions, not to the extension.

CREATE FUNCTION columnar.create_log_table(name text, retention interval DEFAULT NULL)
RETURNS regclass LANGUAGE plpgsql SET IntervalStyle = postgres AS $function$
DECLARE
    parts text[] := parse_ident(name);
    short_name text := parts[cardinality(parts)];
    created regclass;
    home regnamespace;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('columnar-ingest', 0));
    -- Taking a table's lock also brings in what the last holder of that one created.
    PERFORM FROM pg_catalog.pg_class LIMIT 1;
    IF to_regclass(name) IS NULL THEN
        EXECUTE format($$
            CREATE TABLE %s (
                timestamp            timestamptz NOT NULL,
                service_name         text,
                service_instance_id  text,
                trace_id             text,
                span_id              text,
                severity_number      int,
                severity_text        text,
                body                 text,
                resource_attributes  jsonb,
                log_attributes       jsonb,
                scope_name           text,
                scope_version        text,
                scope_attributes     jsonb,
                event_name           text,
                flags                int,
                nanoseconds          smallint,
                observed_timestamp   timestamptz,
                observed_nanoseconds smallint,
                line_number          bigint,
                details              jsonb
            ) USING columnar WITH (time_column = 'timestamp', bloom_filter_columns = 'trace_id' %s)$$,
            (SELECT string_agg(quote_ident(part), '.') FROM unnest(parts) AS part),
            ', retention = ' || quote_literal(retention));
        created := to_regclass(name);
    END IF;
    home := (SELECT relnamespace FROM pg_catalog.pg_class WHERE oid = to_regclass(name));
    IF created IS NOT NULL THEN
        EXECUTE format('CREATE INDEX %s ON %s USING inverted (body)',
                       CASE WHEN to_regclass(format('%s.%I', home, short_name || '_body')) IS NULL
                            THEN quote_ident(short_name || '_body') END, created);
    END IF;

    IF to_regclass(home || '.otel_log_files') IS NULL THEN
        EXECUTE format($$
            CREATE TABLE %1$s.otel_log_files (
                id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
                relation    regclass NOT NULL,
                path        text NOT NULL,
                loaded_at   timestamptz NOT NULL DEFAULT now(),
                lines       bigint NOT NULL,
                bytes       bigint NOT NULL,
                hash        bigint NOT NULL,
                head        bigint NOT NULL,
                resume_byte bigint NOT NULL,
                resume_line bigint NOT NULL,
                last_time   timestamptz,
                open_rows   bigint[] NOT NULL
            ) USING heap;
            CREATE INDEX ON %1$s.otel_log_files (head);
            COMMENT ON TABLE %1$s.otel_log_files IS 'how far columnar-ingest has loaded each file'$$,
            home);
    END IF;
    RETURN to_regclass(name);
END
$function$;
COMMENT ON FUNCTION columnar.create_log_table IS 'creates a table like otel_logs, if it is missing';

CREATE FUNCTION columnar.renew_series_version() RETURNS trigger LANGUAGE plpgsql AS $function$
BEGIN
    EXECUTE format('UPDATE %I.otel_series_version SET version = DEFAULT', TG_TABLE_SCHEMA);
    RETURN NULL;
END
$function$;
COMMENT ON FUNCTION columnar.renew_series_version IS 'makes columnar-ingest forget the ids of series';

CREATE FUNCTION columnar.create_telemetry_tables(retention interval DEFAULT NULL)
RETURNS void LANGUAGE plpgsql SET IntervalStyle = postgres AS $function$
DECLARE
    retention_option text := ', retention = ' || quote_literal(retention);
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('columnar-ingest', 0));
    PERFORM FROM pg_catalog.pg_class LIMIT 1;
    IF retention IS NOT NULL AND num_nonnulls(to_regclass('otel_logs'), to_regclass('otel_traces'),
                                              to_regclass('otel_samples')) > 0 THEN
        RAISE WARNING 'tables that exist already keep their retention'
            USING HINT = 'Change it with ALTER TABLE ... SET (retention = ...).';
    END IF;

    IF to_regclass('otel_logs') IS NULL THEN
        PERFORM columnar.create_log_table('otel_logs', retention);
    END IF;

    IF to_regclass('otel_traces') IS NULL THEN
        EXECUTE format($$
            CREATE TABLE otel_traces (
                timestamp           timestamptz NOT NULL,
                service_name        text,
                trace_id            text,
                span_id             text,
                parent_span_id      text,
                span_name           text,
                span_kind           text,
                end_time            timestamptz,
                duration            bigint,
                span_attributes     jsonb,
                status_code         text,
                status_message      text,
                service_instance_id text,
                resource_attributes jsonb,
                scope_name          text,
                scope_version       text,
                scope_attributes    jsonb,
                trace_state         text,
                flags               int,
                nanoseconds         smallint,
                end_nanoseconds     smallint,
                events              jsonb,
                links               jsonb,
                details             jsonb
            ) USING columnar WITH (time_column = 'timestamp', bloom_filter_columns = 'trace_id' %s)$$,
            retention_option);
        COMMENT ON COLUMN otel_traces.duration IS 'in microseconds';

        CREATE VIEW otel_span_events AS
        SELECT timestamptz 'epoch' + div((event->'time_unix_nano')::numeric, 1000)::bigint
                                     * interval '1 microsecond' AS timestamp,
               service_name, trace_id, span_id, span_name, event->>'name' AS name,
               event->'attributes' AS attributes
        FROM otel_traces, jsonb_array_elements(events) AS event;

        CREATE VIEW otel_calls AS
        SELECT child.timestamp, child.trace_id, parent.service_name AS caller,
               child.service_name AS callee, child.span_name, child.duration, child.status_code
        FROM otel_traces AS child
        JOIN otel_traces AS parent
          ON parent.trace_id = child.trace_id AND parent.span_id = child.parent_span_id
        WHERE parent.service_name <> child.service_name;
    END IF;

    IF to_regclass('otel_samples') IS NULL THEN
        IF to_regclass('otel_series') IS NULL THEN
            CREATE TABLE otel_series (
                id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
                fingerprint uuid NOT NULL UNIQUE,
                name        text NOT NULL,
                labels      jsonb NOT NULL,
                type        text,
                unit        text
            ) USING heap;
            CREATE INDEX ON otel_series (name);
            CREATE TABLE IF NOT EXISTS otel_series_version (
                version uuid NOT NULL DEFAULT gen_random_uuid()
            ) USING heap;
            DELETE FROM otel_series_version;
            INSERT INTO otel_series_version DEFAULT VALUES;
            CREATE TRIGGER renew_version AFTER UPDATE OR DELETE OR TRUNCATE ON otel_series
            FOR EACH STATEMENT EXECUTE FUNCTION columnar.renew_series_version();
        END IF;
        EXECUTE format($$
            CREATE TABLE otel_samples (time timestamptz NOT NULL, series_id bigint NOT NULL, value float8)
            USING columnar WITH (order_by = 'series_id, time' %s)$$, retention_option);

        CREATE VIEW otel_metrics AS
        SELECT sample.time, series.name, series.labels, sample.value
        FROM otel_samples AS sample JOIN otel_series AS series ON series.id = sample.series_id;
    END IF;
END
$function$;
COMMENT ON FUNCTION columnar.create_telemetry_tables IS
    'creates those tables of columnar-ingest that are missing';
