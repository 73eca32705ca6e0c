#include "executor/engine/aggregate_calls.h"

#include "engine/aggregates/own_functions.h"
#include "executor/engine/key_types.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"

namespace columnar {

AggregateUse AggregateUse::Of(const Node* call) {
  if (IsA(call, WindowFunc)) {
    const auto* window = reinterpret_cast<const WindowFunc*>(call);
    return {.function = window->winfnoid,
            .type = window->wintype,
            .collation = window->inputcollid,
            .arguments = window->args,
            .filter = window->aggfilter,
            .is_window = true};
  }
  const auto* aggregate = reinterpret_cast<const Aggref*>(call);
  const bool is_ordered_set = AGGKIND_IS_ORDERED_SET(aggregate->aggkind);
  SortGroupClause* distinct =
      aggregate->aggdistinct == NIL
          ? nullptr
          : get_sortgroupref_clause(linitial_node(TargetEntry, aggregate->args)->ressortgroupref,
                                    aggregate->aggdistinct);
  List* sort_clauses = is_ordered_set        ? NIL
                       : distinct != nullptr ? ListOf({distinct})
                                             : aggregate->aggorder;
  return {.function = aggregate->aggfnoid,
          .type = aggregate->aggtype,
          .collation = aggregate->inputcollid,
          .arguments = get_tlist_exprs(aggregate->args, false),
          .direct_arguments = aggregate->aggdirectargs,
          .filter = aggregate->aggfilter,
          .distinct = distinct,
          .order = is_ordered_set ? linitial_node(SortGroupClause, aggregate->aggorder) : nullptr,
          .sort_keys = get_sortgrouplist_exprs(sort_clauses, aggregate->args),
          .sort_clauses = sort_clauses,
          .has_other_clauses = list_length(aggregate->aggdistinct) > 1 ||
                               (aggregate->aggorder != NIL && !is_ordered_set)};
}

List* AggregateUse::distinct_values() const {
  const bool counts_rows = function == F_COUNT_ANY && IsA(argument(), RowExpr) &&
                           TypeOf(argument()) == RECORDOID && distinct->eqop == RECORD_EQ_OP &&
                           castNode(RowExpr, argument())->args != NIL;
  return counts_rows ? castNode(RowExpr, argument())->args : ListOf({argument()});
}

const char* ObstacleTo(const AggregateUse& use) {
  const AggregateRule* rule = RuleFor(use.function);
  if (rule == nullptr)
    return psprintf("the engine has no aggregate %s", format_procedure(use.function));
  if (use.is_window && !rule->serves_windows) {
    return psprintf("the engine has no window function %s", format_procedure(use.function));
  }
  if (use.has_other_clauses && !rule->collects)
    return "an aggregate has ORDER BY, or several DISTINCT arguments";
  if (!CanRunOnBatches(
          AsExpr(ListOf({use.arguments, use.direct_arguments, use.sort_keys, use.filter})))) {
    return "an aggregate's argument is volatile or has a subquery";
  }
  for (Expr* value : Each<Expr*>(use.distinct != nullptr ? use.distinct_values() : NIL)) {
    const Oid equality = value == use.argument() ? use.distinct->eqop : InvalidOid;
    if (!EqualityFormOf(TypeOf(value), equality, exprCollation(AsNode(value)))) {
      return psprintf("values of type %s cannot be hashed by their bytes",
                      format_type_be(TypeOf(value)));
    }
  }
  return rule->obstacle != nullptr ? rule->obstacle(use) : nullptr;
}

Expr* AggregateCalls::Lower(const Node* call) {
  const AggregateUse use = pg::Call([&] { return AggregateUse::Of(call); });
  return pg::Call([&] { return RuleFor(use.function); })->lower(use, *this);
}

InputId AggregateCalls::Argument(const AggregateUse& use, const Expr* value, KeyForm form) {
  // Columns are computed for all rows, and must not fail for one that the filter leaves out.
  const Expr* guarded = pg::Call([&] {
    const bool is_safe = use.filter == nullptr ||
                         IsReadable(AsNode(WithoutRelabel(AsExpr(value)))) || IsA(value, Const);
    return is_safe ? value : MakeChoice(use.filter, value);
  });
  return inputs_.Add(guarded, form);
}

AggregateCalls::Entry& AggregateCalls::EntryFor(const AggregateUse& use, const std::string& name,
                                                AggregateCall call) {
  if (use.filter != nullptr) call.filter = inputs_.Add(use.filter);
  const bool is_distinct = use.distinct != nullptr || call.takes_counts;
  for (const Expr* value :
       Each<Expr*>(is_distinct ? pg::Call([&] { return use.distinct_values(); }) : NIL)) {
    const KeyForm form = pg::Call([&] {
      return EqualityFormOf(TypeOf(value), InvalidOid, exprCollation(AsNode(value)))
          .value_or(KeyForm::kAsItIs);
    });
    call.distinct_keys.push_back(Argument(use, value, form));
  }
  for (Entry& known : entries_) {
    if (known.name == name && known.call.arguments == call.arguments &&
        known.call.filter == call.filter && known.call.distinct_keys == call.distinct_keys) {
      return known;
    }
  }
  return entries_.emplace_back(Entry{name, std::move(call), {}, {}});
}

Expr* AggregateCalls::AddResult(Entry& entry, unsigned result, const AggregateUse& use, Oid type) {
  Var* column = pg::Call([&] {
    Var* made = ColumnVariable(0, type);
    if (type_is_collatable(type)) made->varcollid = use.collation;
    return made;
  });
  entry.results.emplace_back(column, result);
  return AsExpr(column);
}

Expr* AggregateCalls::Result(const AggregateUse& use, const std::string& name, AggregateCall call,
                             unsigned result, Oid type) {
  return AddResult(EntryFor(use, name, std::move(call)), result, use, type);
}

Expr* AggregateCalls::ResultOfPercentile(const AggregateUse& use, const Expr* value,
                                         Percentile wanted, Oid type) {
  const Oid collation = pg::Call([&] { return exprCollation(AsNode(use.argument())); });
  const KeyOrder order = OrderOfKey(use.argument(), use.order->sortop, false, collation);
  const ValueKind kind = ColumnTypeOf(AsExpr(value)).kind;
  const bool has_key = IsBytes(kind) || order.key.collator || order.form == KeyForm::kUnsigned;
  AggregateCall call;
  call.arguments = {Argument(use, value)};
  if (has_key) call.arguments.push_back(Argument(use, value, order.form));
  Entry& entry =
      EntryFor(use, Format("percentile %u %u", use.order->sortop, collation), std::move(call));
  entry.percentiles.push_back(wanted);
  entry.call.function = MakePercentiles(kind, order.key, has_key, entry.percentiles);
  return AddResult(entry, entry.percentiles.size() - 1, use, type);
}

Expr* AggregateCalls::ResultOfSketch(const AggregateUse& use, std::optional<double> fraction) {
  AggregateCall call;
  call.arguments = {Argument(use, use.argument())};
  Entry& entry = EntryFor(use, "percentile sketch", std::move(call));
  if (fraction) entry.percentiles.push_back({*fraction});
  entry.call.function = MakeApproximatePercentiles(entry.percentiles);
  return AddResult(entry, fraction ? entry.percentiles.size() : 0, use, use.type);
}

std::vector<AggregateCall> AggregateCalls::Finish(InputId first_result) {
  std::vector<AggregateCall> calls;
  for (Entry& entry : entries_) {
    for (const auto& [column, result] : entry.results) {
      if (first_result + result >= MaxAttrNumber)
        throw Error(ERRCODE_TOO_MANY_COLUMNS, "query has too many aggregates");
      column->varattno = static_cast<AttrNumber>(first_result + result + 1);
    }
    first_result += entry.call.function->result_kinds.size();
    calls.push_back(std::move(entry.call));
  }
  return calls;
}

}  // namespace columnar
