#include "views/compute/row_rights.h"

#include "views/catalog/view_catalog.h"
#include "views/compute/identity.h"
#include "views/definition/definition.h"
#include "views/definition/layout.h"
#include "views/definition/origin.h"

namespace columnar::views {
namespace {

bool MayReadSource(const ContinuousView& view, Oid source, Oid role) {
  if (pg_class_aclcheck(source, role, ACL_SELECT) == ACLCHECK_OK) return true;
  for (const int column : Each<int>(ColumnsUsed(view.query, source))) {
    if (pg_attribute_aclcheck(source, column, role, ACL_SELECT) != ACLCHECK_OK) return false;
  }
  return pg_attribute_aclcheck_all(source, role, ACL_SELECT, ACLMASK_ANY) == ACLCHECK_OK;
}

bool IsPlainlyTrue(Node* condition) {
  if (IsA(condition, Const)) {
    return !castNode(Const, condition)->constisnull &&
           DatumGetBool(castNode(Const, condition)->constvalue);
  }
  if (!is_orclause(condition)) return false;
  for (Node* choice : Each<Node*>(castNode(BoolExpr, condition)->args)) {
    if (IsPlainlyTrue(choice)) return true;
  }
  return false;
}

// What a row of `table`, as range table entry 1, must meet for `role` to see it.
List* PolicyConditions(Oid table, Oid role) {
  if (check_enable_rls(table, role, true) != RLS_ENABLED) return NIL;
  Query* query = SelectFromRelation(table, ACL_SELECT);
  setRuleCheckAsUser(AsNode(query), role);
  List* conditions = NIL;
  List* checks = NIL;
  bool ignored = false;
  const int settings_level = NewGUCNestLevel();
  PinSetting("row_security", "on");
  get_row_security_policies(query, linitial_node(RangeTblEntry, query->rtable), 1, &conditions,
                            &checks, &ignored, &ignored);
  AtEOXact_GUC(false, settings_level);
  List* restricting = NIL;
  for (Node* condition : Each<Node*>(conditions)) {
    if (!IsPlainlyTrue(condition)) restricting = lappend(restricting, condition);
  }
  return restricting;
}

bool InnerOwnerSeesAllRows(const ContinuousView& view) {
  if (!view.sources.driver_is_view) return true;
  const ContinuousView* inner = InnerView(view);
  return inner != nullptr && OwnerSeesAllRows(*inner);
}

struct KeyLookup {
  const ContinuousView* view;
  bool is_complete;
};

Node* ReplaceWithKey(Var* column, replace_rte_variables_context* context) {
  auto* lookup = static_cast<KeyLookup*>(context->callback_arg);
  const ContinuousView& view = *lookup->view;
  Var* key_column = Copy(column);
  for (int i = 0; i < list_length(view.layout.keys); ++i) {
    // The argument of a DISTINCT aggregate may be unknown in history.
    if (!list_member(GroupKeysOf(view.layout, view.query), list_nth(view.layout.keys, i))) continue;
    Node* key = WriteOutColumns(view.query, list_nth(view.layout.keys, i));
    // A policy might tell apart values that share a group.
    if (IsA(key, Var) && RelationOfColumn(castNode(Var, key)) == view.sources.driver &&
        castNode(Var, key)->varattno == column->varattno &&
        (!view.layout.groups || EqualMeansIdentical(AsExpr(key)))) {
      key_column->varattno = key_column->varattnosyn = static_cast<AttrNumber>(i + 1);
      return AsNode(key_column);
    }
  }
  lookup->is_complete = false;
  return AsNode(key_column);
}

}  // namespace

List* AllSources(const ContinuousView& view) {
  return list_concat_unique_oid(lappend_oid(NIL, view.sources.driver), view.sources.joined);
}

Oid FindUnreadableSource(const ContinuousView& view, Oid role) {
  if (!MayReadSource(view, view.sources.driver, role)) return view.sources.driver;
  for (const Oid source : Each<Oid>(view.sources.joined)) {
    if (!MayReadSource(view, source, role)) return source;
  }
  return InvalidOid;
}

void CheckMayReadSources(const ContinuousView& view, Oid role) {
  if (const Oid source = FindUnreadableSource(view, role); OidIsValid(source)) {
    aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(get_rel_relkind(source)),
                   get_rel_name(source));
  }
}

bool SeesAllRows(const ContinuousView& view, Oid role) {
  if (OidIsValid(FindUnreadableSource(view, role))) return false;
  for (const Oid joined : Each<Oid>(view.sources.joined)) {
    if (PolicyConditions(joined, role) != NIL) return false;
  }
  return PolicyConditions(view.sources.driver, role) == NIL && InnerOwnerSeesAllRows(view);
}

Node* PoliciesOnKeys(const ContinuousView& view, Oid role) {
  if (!view.sources.is_linear || !InnerOwnerSeesAllRows(view)) return nullptr;
  for (const Oid joined : Each<Oid>(view.sources.joined)) {
    if (PolicyConditions(joined, role) != NIL) return nullptr;
  }
  KeyLookup lookup = {&view, true};
  bool has_subqueries = false;
  Node* condition =
      replace_rte_variables(AsNode(make_ands_explicit(PolicyConditions(view.sources.driver, role))),
                            1, 0, ReplaceWithKey, &lookup, &has_subqueries);
  return lookup.is_complete ? condition : nullptr;
}

}  // namespace columnar::views
