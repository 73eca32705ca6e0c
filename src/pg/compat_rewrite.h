#pragma once

// What differs between PostgreSQL versions for src/functions and src/rewrite.

#include <cstring>

#include "pg/postgres.h"

extern "C" {
#include <parser/scansup.h>
}

namespace columnar {

// The zone that AT TIME ZONE means by `name`, an abbreviation first; null if there is none.
inline pg_tz* FindTimeZone(const char* name) {
  char* lower = downcase_truncate_identifier(name, static_cast<int>(strlen(name)), false);
  int offset = 0;
  pg_tz* zone = nullptr;
#if PG_VERSION_NUM >= 160000
  int kind = UNKNOWN_FIELD;
  DateTimeErrorExtra extra;
  if (DecodeTimezoneAbbrev(0, lower, &kind, &offset, &zone, &extra) != 0) return nullptr;
#else
  const int kind = DecodeTimezoneAbbrev(0, lower, &offset, &zone);
#endif
  if (kind == TZ || kind == DTZ) return pg_tzset_offset(-offset);
  return kind == DYNTZ ? zone : pg_tzset(name);
}

using NodeMutator = Node* (*)(Node*, void*);
using NodeWalker = bool (*)(Node*, void*);

// Before 16 these callbacks are declared without parameters, which in C++ means "none".
#if PG_VERSION_NUM >= 160000
template <typename Result>
auto TreeCallback(Result (*callback)(Node*, void*)) {
  return callback;
}
#else
template <typename Result>
auto TreeCallback(Result (*callback)(Node*, void*)) {
  return reinterpret_cast<Result (*)()>(reinterpret_cast<void (*)()>(callback));
}
#endif

inline Node* MutateExpression(Node* node, NodeMutator mutator, void* context) {
  return expression_tree_mutator(node, TreeCallback(mutator), context);
}

inline bool WalkExpression(Node* node, NodeWalker walker, void* context) {
  return expression_tree_walker(node, TreeCallback(walker), context);
}

inline bool WalkQuery(Query* query, NodeWalker walker, void* context, int flags) {
  return query_tree_walker(query, TreeCallback(walker), context, flags);
}

}  // namespace columnar
