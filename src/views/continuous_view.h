#pragma once

// Code in this folder is written as PostgreSQL's own: it holds no object with a destructor,
// allocates with palloc and reports with ereport. Call it under pg::Call if you hold one.

#include <cstdint>

#include "pg/compat_views.h"
#include "views/definition/view_options.h"

namespace columnar {

// What a row of the state table stands for. The values are stored.
enum class StateKind : int16_t {
  kLive = 0,     // rows that are in the table
  kHistory = 1,  // rows that expired
  kReserve = 2,  // expired rows that a live state still counts; history from the next rebuild on
  kLoaded = 3,  // rows from a dump: live, unless the dump turns out to have the view's own data too
};

// The columns of a state table: the kind, then the keys, then the parts.
struct StateLayout {
  static constexpr AttrNumber kKindColumn = 1;

  // Expressions over the definition's FROM: what it groups by, then the arguments of DISTINCT
  // aggregates and whatever else the output needs. Every column, if it does not aggregate.
  List* keys;
  // Aggrefs (see aggregate_parts.h). The first is count(*).
  List* parts;
  bool groups;  // false if the query does not aggregate: a state is then one row of the result
  // The key that marks, scans and retention go by: a time or a bucket of time. -1 if there is none.
  int time_key;

  AttrNumber KeyColumn(int key) const { return static_cast<AttrNumber>(2 + key); }
  AttrNumber PartColumn(int part) const { return KeyColumn(list_length(keys) + part); }
  int ColumnCount() const { return 1 + list_length(keys) + list_length(parts); }
};

// Which settings can change the value of an expression.
enum class SettingUse : uint8_t { kNone, kTimeZone, kFormats };

// What the view's FROM clause reads.
struct ViewSources {
  Oid driver;               // the left-most table
  List* driver_columns;     // the attribute numbers that the query uses, ascending
  List* joined;             // OIDs of the other relations
  bool is_plain;            // FROM is the driver and nothing else
  bool is_linear;           // the result for two sets of driver rows is that for each, put together
  bool driver_is_nullable;  // a right or full join makes rows without it
  bool driver_is_view;
};

struct ViewRelations {
  Oid view;        // what users read
  Oid definition;  // an ordinary view that holds the user's query
  Oid state;
  Oid marks;
};

struct ViewProgram;
struct ViewShape;

// Read-only, and valid until the end of the transaction. Copy a node before putting it in a query.
struct ContinuousView : ViewRelations {
  Oid owner;
  Oid target;  // or InvalidOid
  ViewOptions options;
  pg_tz* time_zone;
  // The definition, not yet rewritten. If sources.is_plain, the table is range table entry 1.
  Query* query;
  ViewSources sources;
  StateLayout layout;
  SettingUse settings;  // of the keys, the parts and FROM and WHERE
  bool inserts_only;    // other writes are not followed

  MemoryContext context;
  ViewProgram* program;
  mutable ViewShape* shape;  // for src/rewrite to fill, in `context`
};

}  // namespace columnar
