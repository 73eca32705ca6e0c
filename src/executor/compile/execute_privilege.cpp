#include "executor/compile/execute_privilege.h"

#include "executor/expression_shapes.h"
#include "pg/compat_executor.h"
#include "pg/compat_views.h"

namespace columnar {
namespace {

bool DemandExecute(Oid function, void* node) {
  const AclResult result = pg::CheckExecutePrivilege(function);
  if (result != ACLCHECK_OK) {
    aclcheck_error(result, IsA(node, Aggref) ? OBJECT_AGGREGATE : OBJECT_FUNCTION,
                   get_func_name(function));
  }
  InvokeFunctionExecuteHook(function);
  return false;
}

bool DemandExecuteWithin(Node* node, void* context) {
  if (node == nullptr) return false;
  // PostgreSQL checks neither a type's input and output functions nor those that order rows.
  if (!IsA(node, CoerceViaIO) && !IsA(node, RowCompareExpr)) {
    check_functions_in_node(node, DemandExecute, node);
  }
  return WalkExpression(node, DemandExecuteWithin, context);
}

}  // namespace

void CheckExecutePrivileges(void* expressions) {
  DemandExecuteWithin(AsNode(expressions), nullptr);
}

}  // namespace columnar
