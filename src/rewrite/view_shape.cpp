#include "rewrite/view_shape.h"

#include "pg/nodes.h"
#include "rewrite/bucket_coverage.h"
#include "rewrite/function_rights.h"
#include "rewrite/grouped_query.h"
#include "rewrite/hidden_buckets.h"
#include "rewrite/query_buckets.h"
#include "views/read/live_states.h"

namespace columnar::rewrite {
namespace {

Node* Simplify(const void* expression, Index varno) {
  Node* simplified = RevealBuckets(eval_const_expressions(nullptr, AsNode(expression)));
  ChangeVarNodes(simplified, 1, static_cast<int>(varno), 0);
  fix_opfuncids(simplified);
  return simplified;
}

List* MakeTerms(const List* expressions, int first_column) {
  List* terms = NIL;
  for (Expr* expression : Each<Expr*>(expressions)) {
    ViewTerm term = {};
    term.expression = expression;
    term.column = first_column + list_length(terms);
    term.is_mutable = contain_mutable_functions(AsNode(expression));
    term.depends_on_formats = DependsOnFormats(expression);
    terms = lappend(terms, PallocCopy(term));
  }
  return terms;
}

void DescribeTerms(const ContinuousView& view, ViewShape* shape) {
  shape->includes_children = linitial_node(RangeTblEntry, view.query->rtable)->inh;
  shape->keys = MakeTerms(castNode(List, Simplify(view.layout.keys, shape->varno)), 0);
  shape->parts = MakeTerms(castNode(List, Simplify(view.layout.parts, shape->varno)),
                           list_length(shape->keys));
  Expr* filter = AsExpr(Simplify(view.query->jointree->quals, shape->varno));
  shape->filters = MakeTerms(make_ands_implicit(canonicalize_qual(filter, false)), 0);
  for (const ViewTerm* term : Each<ViewTerm*>(list_concat_copy(shape->keys, shape->parts))) {
    pull_varattnos(AsNode(term->expression), shape->varno, &shape->columns);
  }
  for (const ViewTerm* condition : Each<ViewTerm*>(shape->filters)) {
    if (condition->depends_on_formats) {
      shape->never =
          "the view's WHERE converts values to or from text, which depends on the session's "
          "settings";
    }
  }
  for (ViewTerm* key : Each<ViewTerm*>(shape->keys)) {
    const bool is_bucket = RecognizeStoredBucket(key->expression, &key->bucket, view.time_zone);
    key->is_bucket = is_bucket && CanSplitBy(key->bucket);
    key->is_loose = !is_bucket && !EqualMeansIdentical(key->expression);
  }
}

// Simplifying calls and inlines the view's functions, so it is done as for any other use of them:
// as the owner, with a fixed search path. Returns why it cannot be done, or nullptr.
const char* DescribeAsOwner(const ContinuousView& view, ViewShape* shape) {
  Oid user = InvalidOid;
  int security = 0;
  GetUserIdAndSecContext(&user, &security);
  SetUserIdAndSecContext(view.owner,
                         security | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
  const int settings_level = NewGUCNestLevel();
  set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
                    GUC_ACTION_SAVE, true, 0, false);
  List* expressions =
      lappend(list_concat_copy(view.layout.keys, view.layout.parts), view.query->jointree->quals);
  const bool may_call = !OidIsValid(FindForbidden(FunctionsIn(expressions)));
  if (may_call) DescribeTerms(view, shape);
  AtEOXact_GUC(false, settings_level);
  SetUserIdAndSecContext(user, security);
  return may_call ? shape->never : "the view's owner may not call one of its functions";
}

}  // namespace

const ViewShape& ShapeOfView(const ContinuousView& view, Index varno) {
  for (const ViewShape* shape = view.shape; shape != nullptr; shape = shape->next) {
    if (shape->varno == varno) return *shape;
  }
  MemoryContext outer = MemoryContextSwitchTo(view.context);
  ViewShape* shape = PallocCopy(ViewShape{});
  shape->varno = varno;
  shape->never = WhyNeverRewritable(view);
  if (shape->never == nullptr) shape->never = DescribeAsOwner(view, shape);
  MemoryContextSwitchTo(outer);
  shape->next = view.shape;
  view.shape = shape;
  return *shape;
}

List* ExpressionsOf(const ViewShape& shape) {
  List* expressions = NIL;
  for (const List* terms : {shape.keys, shape.parts, shape.filters}) {
    for (const ViewTerm* term : Each<ViewTerm*>(terms))
      expressions = lappend(expressions, term->expression);
  }
  return expressions;
}

}  // namespace columnar::rewrite
