
-- Continuous views. Dumps name most of these objects, so their signatures are fixed.

-- Each view keeps its query, its states and its marks here.
CREATE SCHEMA columnar_views;
GRANT USAGE ON SCHEMA columnar_views TO PUBLIC;

-- The trigger that makes a set of relations a continuous view, and its WHEN clause.
CREATE FUNCTION columnar.continuous_view()
RETURNS trigger AS 'MODULE_PATHNAME', 'columnar_continuous_view' LANGUAGE c;

CREATE FUNCTION columnar.view_relations(view regclass, query regclass, marks regclass, VARIADIC sources "any")
RETURNS boolean AS 'MODULE_PATHNAME', 'columnar_view_relations' LANGUAGE c;

-- The internal triggers on the view's tables, and their WHEN clause.
CREATE FUNCTION columnar.follow_table()
RETURNS trigger AS 'MODULE_PATHNAME', 'columnar_follow_table' LANGUAGE c;

CREATE FUNCTION columnar.capture_row(VARIADIC "any")
RETURNS boolean AS 'MODULE_PATHNAME', 'columnar_capture_row' LANGUAGE c;

-- The planner replaces this condition with the scan that completes a view's states.
CREATE FUNCTION columnar.read_states(kind smallint, with_history boolean)
RETURNS boolean AS 'MODULE_PATHNAME', 'columnar_read_states'
LANGUAGE c STABLE LEAKPROOF PARALLEL RESTRICTED;

-- Merging and finishing the parts of aggregates.

CREATE AGGREGATE columnar.total(bigint) (
    SFUNC = int8pl, STYPE = bigint, COMBINEFUNC = int8pl, PARALLEL = SAFE);

CREATE AGGREGATE columnar.concatenate(anycompatiblearray) (
    SFUNC = array_cat, STYPE = anycompatiblearray, COMBINEFUNC = array_cat, PARALLEL = SAFE);

CREATE FUNCTION columnar.spread(count bigint, sum numeric, squares numeric, of_sample boolean, root boolean)
RETURNS numeric AS 'MODULE_PATHNAME', 'columnar_spread' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.state_add(internal, regprocedure, anyelement, VARIADIC "any")
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_state_add' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.state_merge(internal, regprocedure, anyelement, VARIADIC "any")
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_state_merge' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.state_export(internal, regprocedure, anyelement, VARIADIC "any")
RETURNS anyelement AS 'MODULE_PATHNAME', 'columnar_state_export' LANGUAGE c IMMUTABLE PARALLEL SAFE;

-- (aggregate, NULL::state, arguments...)
CREATE AGGREGATE columnar.partial_state(regprocedure, anyelement, VARIADIC "any") (
    SFUNC = columnar.state_add, STYPE = internal, SSPACE = 1024,
    FINALFUNC = columnar.state_export, FINALFUNC_EXTRA, PARALLEL = RESTRICTED);

-- (aggregate, state, NULL::argument...)
CREATE AGGREGATE columnar.merge_states(regprocedure, anyelement, VARIADIC "any") (
    SFUNC = columnar.state_merge, STYPE = internal, SSPACE = 1024,
    FINALFUNC = columnar.state_export, FINALFUNC_EXTRA, PARALLEL = RESTRICTED);

-- (aggregate, NULL::result, state, NULL::argument...)
CREATE FUNCTION columnar.finish_state(regprocedure, anyelement, VARIADIC "any")
RETURNS anyelement AS 'MODULE_PATHNAME', 'columnar_finish_state'
LANGUAGE c IMMUTABLE PARALLEL RESTRICTED;

-- Whoever writes a table or reads a view calls these unawares, whatever the default privileges.
GRANT EXECUTE ON FUNCTION
    columnar.continuous_view, columnar.view_relations, columnar.capture_row, columnar.read_states,
    columnar.total, columnar.concatenate, columnar.spread, columnar.partial_state,
    columnar.merge_states, columnar.finish_state
TO PUBLIC;

-- Administration.

CREATE FUNCTION columnar.rebuild_continuous_view(view regclass)
RETURNS void AS 'MODULE_PATHNAME', 'columnar_rebuild_continuous_view' LANGUAGE c STRICT;

CREATE FUNCTION columnar.vacuum_continuous_view(view regclass, "full" boolean DEFAULT false)
RETURNS void AS 'MODULE_PATHNAME', 'columnar_vacuum_continuous_view' LANGUAGE c STRICT;

CREATE FUNCTION columnar.analyze_continuous_view(view regclass)
RETURNS void AS 'MODULE_PATHNAME', 'columnar_analyze_continuous_view' LANGUAGE c STRICT;

CREATE FUNCTION columnar.list_continuous_views(
    OUT view regclass, OUT source regclass, OUT definition text, OUT state text, OUT size bigint,
    OUT times_chosen bigint, OUT target regclass, OUT options text, OUT states regclass,
    OUT stale_marks bigint, OUT last_error text)
RETURNS SETOF record AS 'MODULE_PATHNAME', 'columnar_list_continuous_views' LANGUAGE c STRICT;

CREATE VIEW columnar.continuous_views AS SELECT * FROM columnar.list_continuous_views();
GRANT SELECT ON columnar.continuous_views TO PUBLIC;
