#pragma once

// What a view's query reads and depends on. The functions that say so raise an error, naming the
// cause, for a query that cannot be maintained.

#include "views/continuous_view.h"

namespace columnar::views {

[[noreturn]] void RefuseToMaintain(const char* what, const char* hint = nullptr);

// Turns the WITH queries of its top level into subqueries, unless they are recursive.
void InlineCommonTables(Query* query);

// Inlines the WITH queries on the way to the driver, as does the next. Refuses.
ViewSources FindSources(Query* query);

// The entry of the left-most relation, which may be in a subquery. Refuses.
RangeTblEntry* FindDriver(Query* query);

// The attribute numbers of `relation` that the query uses anywhere, ascending. Refuses.
List* ColumnsUsed(Query* query, Oid relation);

struct Dependence {
  SettingUse settings;
  List* functions;      // OIDs of those that are not built in, with the steps of aggregates
  bool runs_user_code;  // which may look up names and read any setting
  bool uses_text_search;
  // Names something whose value can change while the rows stay the same, or is null.
  const char* obstacle;
};

// Of an expression, a list of them or a query.
Dependence DependenceOf(const void* node);

// The state table that `view` reads, or InvalidOid. Unlike FindView, this works during a restore.
Oid StatesReadBy(Oid view);

}  // namespace columnar::views
