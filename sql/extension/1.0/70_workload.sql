
-- Workload policies and groups

CREATE SEQUENCE columnar.workload_id;

-- src/workload/catalog.cpp knows the columns of these two tables by position.
CREATE TABLE columnar.workload_policy (
    id bigint PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    conditions text NOT NULL,
    actions text NOT NULL,
    priority integer NOT NULL,
    enabled boolean NOT NULL,
    version integer NOT NULL,
    workload_group text COLLATE "C"
) USING heap;

CREATE TABLE columnar.workload_group (
    id bigint PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    max_concurrency integer NOT NULL,
    max_queue_size integer NOT NULL,
    queue_timeout_ms integer NOT NULL
) USING heap;

SELECT pg_catalog.pg_extension_config_dump('columnar.workload_id', '');
SELECT pg_catalog.pg_extension_config_dump('columnar.workload_policy', '');
SELECT pg_catalog.pg_extension_config_dump('columnar.workload_group', '');

CREATE FUNCTION columnar.workload_changed()
RETURNS trigger AS 'MODULE_PATHNAME', 'columnar_workload_changed' LANGUAGE c;

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON columnar.workload_policy
EXECUTE FUNCTION columnar.workload_changed();
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON columnar.workload_group
EXECUTE FUNCTION columnar.workload_changed();
ALTER TABLE columnar.workload_policy ENABLE ALWAYS TRIGGER changed;
ALTER TABLE columnar.workload_group ENABLE ALWAYS TRIGGER changed;

CREATE FUNCTION columnar.create_workload_policy(
    name text, conditions text, actions text, priority integer DEFAULT 0,
    enabled boolean DEFAULT true, workload_group text DEFAULT NULL,
    if_not_exists boolean DEFAULT false)
RETURNS void AS 'MODULE_PATHNAME', 'columnar_create_workload_policy' LANGUAGE c;

CREATE FUNCTION columnar.alter_workload_policy(
    name text, conditions text DEFAULT NULL, actions text DEFAULT NULL,
    priority integer DEFAULT NULL, enabled boolean DEFAULT NULL, workload_group text DEFAULT NULL)
RETURNS void AS 'MODULE_PATHNAME', 'columnar_alter_workload_policy' LANGUAGE c;

CREATE FUNCTION columnar.drop_workload_policy(name text, if_exists boolean DEFAULT false)
RETURNS void AS 'MODULE_PATHNAME', 'columnar_drop_workload_policy' LANGUAGE c;

CREATE FUNCTION columnar.create_workload_group(
    name text, max_concurrency integer DEFAULT NULL, max_queue_size integer DEFAULT NULL,
    queue_timeout interval DEFAULT NULL, if_not_exists boolean DEFAULT false)
RETURNS void AS 'MODULE_PATHNAME', 'columnar_create_workload_group' LANGUAGE c;

CREATE FUNCTION columnar.alter_workload_group(
    name text, max_concurrency integer DEFAULT NULL, max_queue_size integer DEFAULT NULL,
    queue_timeout interval DEFAULT NULL)
RETURNS void AS 'MODULE_PATHNAME', 'columnar_alter_workload_group' LANGUAGE c;

CREATE FUNCTION columnar.drop_workload_group(name text, if_exists boolean DEFAULT false)
RETURNS void AS 'MODULE_PATHNAME', 'columnar_drop_workload_group' LANGUAGE c;

REVOKE ALL ON FUNCTION columnar.workload_changed,
    columnar.create_workload_policy, columnar.alter_workload_policy, columnar.drop_workload_policy,
    columnar.create_workload_group, columnar.alter_workload_group, columnar.drop_workload_group
FROM PUBLIC;

CREATE FUNCTION columnar.workload_times_fired(policy_table oid, id bigint)
RETURNS bigint AS 'MODULE_PATHNAME', 'columnar_workload_times_fired' LANGUAGE c STRICT;

CREATE FUNCTION columnar.workload_activity(
    OUT pid integer, OUT workload_group text, OUT queued boolean, OUT scan_rows bigint,
    OUT scan_bytes bigint, OUT query_memory_bytes bigint)
RETURNS SETOF record AS 'MODULE_PATHNAME', 'columnar_workload_activity' LANGUAGE c ROWS 100;

CREATE VIEW columnar.workload_policies AS
SELECT id, name, conditions, actions, priority, enabled, version, workload_group,
       columnar.workload_times_fired(tableoid, id) AS times_fired
FROM columnar.workload_policy;

CREATE VIEW columnar.active_queries AS
SELECT pid, s.usename AS username, coalesce(a.workload_group, 'normal') AS workload_group,
       CASE WHEN a.queued THEN 'queued' ELSE 'running' END AS state,
       s.query_start, pg_catalog.clock_timestamp() - s.query_start AS query_time,
       a.scan_rows, a.scan_bytes, a.query_memory_bytes, s.query
FROM pg_catalog.pg_stat_activity s LEFT JOIN columnar.workload_activity() a USING (pid)
WHERE s.state = 'active' AND s.backend_type = 'client backend'
  AND s.datname = pg_catalog.current_database();

-- The group "normal" has no row until it is altered.
CREATE VIEW columnar.workload_groups AS
SELECT name, coalesce(max_concurrency, 0) AS max_concurrency,
       coalesce(max_queue_size, 1000) AS max_queue_size,
       coalesce(queue_timeout_ms, 0) * interval '1 ms' AS queue_timeout,
       (SELECT pg_catalog.count(*) FROM columnar.active_queries q
        WHERE q.workload_group = name AND q.state = 'running') AS running,
       (SELECT pg_catalog.count(*) FROM columnar.active_queries q
        WHERE q.workload_group = name AND q.state = 'queued') AS queued
FROM columnar.workload_group FULL JOIN (VALUES ('normal')) AS built_in (name) USING (name);

-- The tables too, or only a superuser could dump the database.
GRANT SELECT ON columnar.workload_id, columnar.workload_policy, columnar.workload_group,
    columnar.workload_policies, columnar.workload_groups, columnar.active_queries TO PUBLIC;
