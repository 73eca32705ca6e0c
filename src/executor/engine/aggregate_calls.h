#pragma once

// From the aggregates of a query to calls of the engine's aggregate functions.

#include "engine/aggregates/functions.h"
#include "engine/operators/grouping.h"
#include "executor/compile/compiler.h"
#include "executor/engine/columns.h"

namespace columnar {

// An aggregate as a query calls it, for a group or over a window.
struct AggregateUse {
  Oid function = InvalidOid;
  Oid type = InvalidOid;
  Oid collation = InvalidOid;  // of the input
  List* arguments = NIL;
  List* direct_arguments = NIL;
  Expr* filter = nullptr;
  SortGroupClause* distinct = nullptr;  // of the first argument
  SortGroupClause* order = nullptr;     // WITHIN GROUP
  // The order that ORDER BY or DISTINCT gives the rows of any other aggregate.
  List* sort_keys = NIL;
  List* sort_clauses = NIL;
  bool has_other_clauses = false;  // ORDER BY, or DISTINCT of several arguments
  bool is_window = false;

  // Of an Aggref or a WindowFunc. Jumps.
  static AggregateUse Of(const Node* call);
  Expr* argument(int place = 0) const { return static_cast<Expr*>(list_nth(arguments, place)); }
  // What DISTINCT compares: the first argument, or the fields of a row. Jumps.
  List* distinct_values() const;
};

// Why the engine cannot compute it, or null if it can. Jumps.
const char* ObstacleTo(const AggregateUse& use);

class AggregateCalls;

// How an aggregate is computed.
struct AggregateRule {
  // Returns an expression over the results of the calls that it adds. Throws rather than jumps.
  Expr* (*lower)(const AggregateUse& use, AggregateCalls& calls);
  // Null, or gives what ObstacleTo does. Jumps.
  const char* (*obstacle)(const AggregateUse& use) = nullptr;
  bool serves_windows = true;
  // Its result holds all its first arguments, in the order of `sort_keys`. Others are constant.
  bool collects = false;
};

// The calls of one operator. Aggregates that need the same state share it. It throws rather than
// jumps.
class AggregateCalls {
 public:
  AggregateCalls(WantedColumns& inputs, Compiler& compiler)
      : inputs_(inputs), compiler_(compiler) {}

  // An expression that equals the aggregate, once Finish has been called.
  Expr* Lower(const Node* call);
  // Given where the results begin among the operator's columns.
  std::vector<AggregateCall> Finish(InputId first_result);

  // These are for the rules. `use` is the one being lowered.
  Compiler& compiler() const { return compiler_; }
  InputId Argument(const AggregateUse& use, const Expr* value, KeyForm form = KeyForm::kAsItIs);
  // A result of the call that has this name and these arguments, which is added if it is new.
  Expr* Result(const AggregateUse& use, const std::string& name, AggregateCall call,
               unsigned result, Oid type);
  Expr* ResultOfPercentile(const AggregateUse& use, const Expr* value, Percentile wanted, Oid type);
  // The percentile sketch of the first argument, or its value at a fraction.
  Expr* ResultOfSketch(const AggregateUse& use, std::optional<double> fraction);

 private:
  struct Entry {
    std::string name;
    AggregateCall call;
    std::vector<std::pair<Var*, unsigned>> results;
    std::vector<Percentile> percentiles;
  };

  Entry& EntryFor(const AggregateUse& use, const std::string& name, AggregateCall call);
  static Expr* AddResult(Entry& entry, unsigned result, const AggregateUse& use, Oid type);

  WantedColumns& inputs_;
  Compiler& compiler_;
  std::vector<Entry> entries_;
};

// The table of aggregates, in aggregate_table.cpp. Null for one that is not in it. Jumps.
const AggregateRule* RuleFor(Oid function);

}  // namespace columnar
