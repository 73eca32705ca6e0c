#include "views/ddl/restored_settings.h"

#include "pg/nodes.h"
#include "views/catalog/own_functions.h"

namespace columnar::views {
namespace {

bool IsOutOfReach(Oid relation, AclMode right) {
  return OidIsValid(relation) && IsInstalled() &&
         get_rel_namespace(relation) == get_namespace_oid("columnar", true) &&
         pg_class_aclcheck(relation, GetUserId(), right) != ACLCHECK_OK;
}

}  // namespace

bool SkipRestoredSettings(const pg::UtilityCall& call) {
  if (!IsA(call.statement(), CopyStmt)) return false;
  const auto* copy = castNode(CopyStmt, call.statement());
  if (!copy->is_from || copy->filename != nullptr || copy->options != NIL) return false;
  const Oid oid = RangeVarGetRelid(copy->relation, NoLock, true);
  if (!IsOutOfReach(oid, ACL_INSERT) || get_rel_relkind(oid) != RELKIND_RELATION) return false;
  Relation table = table_open(oid, AccessShareLock);
  CopyFromState input =
      BeginCopyFrom(make_parsestate(nullptr), table, nullptr, nullptr, false, nullptr, NIL, NIL);
  bool has_rows = false;
  char** fields = nullptr;
  for (int count = 0; NextCopyFromRawFields(input, &fields, &count); has_rows = true)
    CHECK_FOR_INTERRUPTS();
  EndCopyFrom(input);
  table_close(table, NoLock);
  if (call.completion != nullptr) SetQueryCompletion(call.completion, CMDTAG_COPY, 0);
  if (has_rows) {
    ereport(WARNING, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("the rows of %s were not restored", QualifiedName(oid)),
            errhint("Only a superuser can restore workload policies and groups."));
  }
  return true;
}

void SkipRestoredCounter(Query* query) {
  if (query->rtable != NIL || list_length(query->targetList) != 1) return;
  Expr*& value = linitial_node(TargetEntry, query->targetList)->expr;
  if (!IsA(value, FuncExpr) || castNode(FuncExpr, value)->funcid != F_SETVAL_REGCLASS_INT8_BOOL)
    return;
  const List* arguments = castNode(FuncExpr, value)->args;
  if (IsA(linitial(arguments), Const) &&
      IsOutOfReach(DatumGetObjectId(linitial_node(Const, arguments)->constvalue), ACL_UPDATE)) {
    value = AsExpr(lsecond(arguments));
  }
}

}  // namespace columnar::views
