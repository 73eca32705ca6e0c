#include "views/definition/combining.h"

#include <string_view>

#include "views/definition/origin.h"

namespace columnar::views {
namespace {

bool IsExtreme(Combining how) { return how == Combining::kMinimum || how == Combining::kMaximum; }

Combining CombiningByName(const Aggref* aggregate) {
  if (aggregate->aggfnoid >= FirstGenbkiObjectId) return Combining::kImpossible;
  const std::string_view name = get_func_name(aggregate->aggfnoid);
  if (name == "min") return Combining::kMinimum;
  if (name == "max") return Combining::kMaximum;
  if (name == "bool_and" || name == "every") return Combining::kAnd;
  if (name == "bool_or") return Combining::kOr;
  if (name == "bit_and") return Combining::kBitAnd;
  if (name == "bit_or") return Combining::kBitOr;
  if (aggregate->aggdistinct != NIL || aggregate->aggorder != NIL) return Combining::kImpossible;
  if (name == "sum" || name == "count" || name == "regr_count") return Combining::kAdd;
  if (name == "bit_xor") return Combining::kBitXor;
  return name == "array_agg" ? Combining::kConcatenate : Combining::kImpossible;
}

Combining CombiningOfAggregate(const Aggref* aggregate) {
  const Combining how = CombiningByName(aggregate);
  if (HasAggregate(aggregate->aggfilter)) return Combining::kImpossible;
  if (!HasAggregate(aggregate->args)) return how;
  const bool is_count = aggregate->aggfnoid == F_COUNT_ANY || list_length(aggregate->args) > 1;
  const Node* argument = AsNode(linitial_node(TargetEntry, aggregate->args)->expr);
  return !is_count && CombiningOf(argument) == how ? how : Combining::kImpossible;
}

// Empty unless it is a constant.
std::string_view ConstantText(const void* expression) {
  const Node* value = eval_const_expressions(nullptr, AsNode(expression));
  if (!IsA(value, Const) || castNode(Const, AsNode(value))->constisnull) return "";
  Oid output = InvalidOid;
  bool is_varlena = false;
  getTypeOutputInfo(TypeOf(value), &output, &is_varlena);
  return OidOutputFunctionCall(output, castNode(Const, AsNode(value))->constvalue);
}

Combining CombiningOfOperator(const OpExpr* call) {
  if (call->opno >= FirstGenbkiObjectId || list_length(call->args) != 2)
    return Combining::kImpossible;
  const std::string_view name = get_opname(call->opno);
  const Combining left = CombiningOf(AsNode(linitial(call->args)));
  const Combining right = CombiningOf(AsNode(lsecond(call->args)));
  const bool is_shift = name == "+" || name == "-";
  const bool is_scaling = name == "*" || name == "/";
  if (left == Combining::kAdd && right == Combining::kAdd && is_shift) return left;
  if (left == Combining::kSame && right == Combining::kAdd && name == "*") return right;
  if (right != Combining::kSame) return Combining::kImpossible;
  const Oid type = call->opresulttype;
  const bool truncates = name == "/" && (type == INT2OID || type == INT4OID || type == INT8OID);
  if (left == Combining::kAdd && is_scaling && !truncates) return left;
  const std::string_view constant = IsExtreme(left) ? ConstantText(lsecond(call->args)) : "";
  const bool keeps_order = !constant.empty() && (is_shift || (is_scaling && constant[0] != '-'));
  return keeps_order ? left : Combining::kImpossible;
}

Combining CombiningOfCall(const FuncExpr* call) {
  const Node* argument = AsNode(linitial(call->args));
  const bool is_cast =
      call->funcformat == COERCE_EXPLICIT_CAST || call->funcformat == COERCE_IMPLICIT_CAST;
  const char category = TypeCategory(call->funcresulttype);
  if (call->funcid >= FirstGenbkiObjectId || category != TypeCategory(TypeOf(argument)) ||
      call->funcresulttype == TIMEOID || call->funcresulttype == TIMETZOID ||
      (!is_cast && strcmp(get_func_name(call->funcid), "round") != 0) ||
      HasAggregate(list_copy_tail(call->args, 1))) {
    return Combining::kImpossible;
  }
  return CombiningOf(argument);
}

// Whether a value that comes again changes nothing.
bool IgnoresRepeats(const Aggref* aggregate) {
  const Combining how = CombiningByName(aggregate);
  return aggregate->aggdistinct != NIL || IsExtreme(how) || how == Combining::kAnd ||
         how == Combining::kOr || how == Combining::kBitAnd || how == Combining::kBitOr;
}

// Rounding each piece is not rounding the whole.
bool MayRound(const Node* expression) {
  return AnyNode(expression, [](Node* node) {
    if (!IsA(node, FuncExpr) || !HasAggregate(node)) return false;
    const FuncExpr* call = castNode(FuncExpr, node);
    const Node* argument = AsNode(linitial(call->args));
    const bool is_whole =
        TypeOf(argument) == INT8OID ||
        (IsA(argument, Aggref) && castNode(Aggref, AsNode(argument))->aggfnoid == F_SUM_INT8);
    return !is_whole &&
           (call->funcresulttype != FLOAT8OID || call->funcformat == COERCE_EXPLICIT_CALL);
  });
}

// Whether it is one of ours, over a sketch that is itself made of rows or of sketches.
bool MergesSketches(const Aggref* aggregate) {
  const Oid extension = get_extension_oid("columnar", false);
  Node* argument = AsNode(linitial_node(TargetEntry, aggregate->args)->expr);
  Oid* declared = nullptr;
  int count = 0;
  get_func_signature(aggregate->aggfnoid, &declared, &count);
  const std::string_view name = get_func_name(aggregate->aggfnoid);
  return IsA(argument, Aggref) && castNode(Aggref, argument)->aggdistinct == NIL &&
         aggregate->aggdistinct == NIL &&
         std::string_view(get_func_name(castNode(Aggref, argument)->aggfnoid))
             .ends_with("_sketch") &&
         (name.ends_with("_sketch") || name.starts_with("approx_")) &&
         declared[0] == TypeOf(argument) && !HasAggregate(list_copy_tail(aggregate->args, 1)) &&
         getExtensionOfObject(ProcedureRelationId, aggregate->aggfnoid) == extension &&
         getExtensionOfObject(ProcedureRelationId, castNode(Aggref, argument)->aggfnoid) ==
             extension;
}

bool SurvivesPieces(const Aggref* aggregate) {
  if (HasAggregate(aggregate->aggfilter)) return false;
  if (!HasAggregate(aggregate->args)) return IgnoresRepeats(aggregate);
  if (MergesSketches(aggregate)) return true;
  const Combining how = CombiningOfAggregate(aggregate);
  return how != Combining::kImpossible && how != Combining::kConcatenate &&
         (how != Combining::kAdd || !MayRound(AsNode(aggregate->args)));
}

}  // namespace

Combining CombiningOf(const Node* result) {
  check_stack_depth();
  if (!HasAggregate(result)) return Combining::kSame;
  Node* node = AsNode(result);
  if (IsA(node, Aggref)) return CombiningOfAggregate(castNode(Aggref, node));
  if (IsA(node, OpExpr)) return CombiningOfOperator(castNode(OpExpr, node));
  if (IsA(node, FuncExpr)) return CombiningOfCall(castNode(FuncExpr, node));
  if (IsA(node, RelabelType)) return CombiningOf(AsNode(castNode(RelabelType, node)->arg));
  if (IsA(node, CoerceToDomain)) return CombiningOf(AsNode(castNode(CoerceToDomain, node)->arg));
  if (IsA(node, CoalesceExpr)) {
    const List* choices = castNode(CoalesceExpr, node)->args;
    if (list_length(choices) == 2 && CombiningOf(AsNode(linitial(choices))) == Combining::kAdd &&
        !HasAggregate(lsecond(choices))) {
      const std::string_view otherwise = ConstantText(lsecond(choices));
      if (!otherwise.empty() && otherwise.find_first_not_of("0.:") == std::string_view::npos)
        return Combining::kAdd;
    }
  }
  return Combining::kImpossible;
}

bool TakesRowsInPieces(const ContinuousView& outer, const ContinuousView& inner) {
  if (!outer.sources.is_linear) return false;
  if (!inner.layout.groups) return true;
  if (!outer.layout.groups || outer.query->hasSubLinks || inner.query->groupingSets != NIL ||
      inner.query->distinctClause != NIL || HasAggregate(inner.query->havingQual)) {
    return false;
  }
  for (auto* entry : Each<RangeTblEntry*>(outer.query->rtable)) {
    if (entry->rtekind != RTE_RELATION && entry->rtekind != RTE_JOIN) return false;
  }
  const auto written_out = [&](const void* node) { return WriteOutColumns(outer.query, node, 1); };
  if (HasAggregate(written_out(ListOf({outer.layout.keys, outer.query->jointree})))) return false;
  return !AnyNode(ListOf({outer.query->targetList, outer.query->havingQual}), [&](Node* node) {
    return IsA(node, Aggref) && !SurvivesPieces(castNode(Aggref, written_out(node)));
  });
}

}  // namespace columnar::views
