#pragma once

// What differs between PostgreSQL versions for src/functions and src/rewrite.

#include <cstring>

#include "pg/postgres.h"

extern "C" {
#include <executor/nodeSubplan.h>
#include <optimizer/paramassign.h>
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

inline PlannerInfo* PlanSubquery(PlannerInfo* parent, Query* query) {
#if PG_VERSION_NUM >= 170000
  return subquery_planner(parent->glob, query, parent, false, 0, nullptr);
#else
  return subquery_planner(parent->glob, query, parent, false, 0);
#endif
}

// Adds a plan to the statement's subplans, and returns its plan_id.
inline int RegisterSubplan(PlannerInfo* subroot, [[maybe_unused]] Path* path, Plan* plan) {
  PlannerGlobal* global = subroot->glob;
  global->subplans = lappend(global->subplans, plan);
  global->subroots = lappend(global->subroots, subroot);
#if PG_VERSION_NUM >= 170000
  global->subpaths = lappend(global->subpaths, path);
#endif
  return list_length(global->subplans);
}

}  // namespace columnar
