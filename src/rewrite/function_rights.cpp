#include "rewrite/function_rights.h"

#include "pg/compat_views.h"
#include "rewrite/nodes.h"

namespace columnar::rewrite {
namespace {

bool NoteFunction(Oid function, void* functions) {
  auto* list = static_cast<List**>(functions);
  *list = list_append_unique_oid(*list, function);
  return false;
}

bool CollectFunctions(Node* node, void* functions) {
  if (node == nullptr) return false;
  check_functions_in_node(node, NoteFunction, functions);
  return WalkExpression(node, CollectFunctions, functions);
}

}  // namespace

List* FunctionsIn(const void* expression) {
  List* functions = NIL;
  CollectFunctions(AsNode(expression), &functions);
  return functions;
}

Oid FindForbidden(const List* functions) {
  for (int i = 0; i < list_length(functions); ++i) {
    const Oid function = list_nth_oid(functions, i);
    if (pg::CheckExecutePrivilege(function) != ACLCHECK_OK) return function;
  }
  return InvalidOid;
}

}  // namespace columnar::rewrite
