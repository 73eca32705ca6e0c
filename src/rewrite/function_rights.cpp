#include "rewrite/function_rights.h"

#include "pg/compat_views.h"
#include "pg/nodes.h"

namespace columnar::rewrite {

Oid FindForbidden(const List* functions) {
  for (const Oid function : Each<Oid>(functions)) {
    if (pg::CheckExecutePrivilege(function) != ACLCHECK_OK) return function;
  }
  return InvalidOid;
}

}  // namespace columnar::rewrite
