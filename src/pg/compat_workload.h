#pragma once

// What workload policies need that differs between PostgreSQL's versions.

#include "pg/postgres.h"

extern "C" {
#include <commands/copy.h>
#include <commands/sequence.h>
#include <utils/guc_tables.h>
}

namespace columnar::pg {

// Null for a setting that no loaded library defines.
inline config_generic* FindDefinedSetting(const char* name) {
#if PG_VERSION_NUM >= 160000
  config_generic* found = find_option(name, false, true, ERROR);
#else
  config_generic* found = nullptr;
  for (int i = 0; i < GetNumConfigOptions() && found == nullptr; ++i) {
    if (pg_strcasecmp(get_guc_variables()[i]->name, name) == 0) found = get_guc_variables()[i];
  }
#endif
  return found != nullptr && (found->flags & GUC_CUSTOM_PLACEHOLDER) == 0 ? found : nullptr;
}

inline bool CurrentUserMayExecute(Oid function) {
#if PG_VERSION_NUM >= 160000
  return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#else
  return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

inline void VisitChildPlanStates(PlanState* node, bool (*visit)(PlanState*, void*), void* context) {
#if PG_VERSION_NUM >= 160000
  planstate_tree_walker(node, visit, context);
#else
  planstate_tree_walker(node, reinterpret_cast<bool (*)()>(reinterpret_cast<void (*)()>(visit)),
                        context);
#endif
}

}  // namespace columnar::pg
