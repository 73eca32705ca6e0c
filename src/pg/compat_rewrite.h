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

// Undoes what the planner has noted in an aggregate call, so that it is equal() to a fresh one.
inline void ForgetAggregatePlanning(Aggref* aggregate) {
  aggregate->aggno = -1;
  aggregate->aggtransno = -1;
#if PG_VERSION_NUM >= 160000
  aggregate->aggpresorted = false;
#endif
}

// Appends a copy of the table entry `entry` of `from` to `to`. It asks for no privilege.
inline void CopyTableEntryUnchecked([[maybe_unused]] Query* from, RangeTblEntry* entry, Query* to) {
  auto* copy = static_cast<RangeTblEntry*>(copyObjectImpl(entry));
  to->rtable = lappend(to->rtable, copy);
#if PG_VERSION_NUM >= 160000
  RTEPermissionInfo* rights = makeNode(RTEPermissionInfo);
  rights->relid = entry->relid;
  rights->inh = entry->inh;
  rights->checkAsUser = getRTEPermissionInfo(from->rteperminfos, entry)->checkAsUser;
  to->rteperminfos = lappend(to->rteperminfos, rights);
  copy->perminfoindex = list_length(to->rteperminfos);
#else
  copy->requiredPerms = ACL_NO_RIGHTS;
#endif
}

}  // namespace columnar
