#pragma once

#include <optional>

#include "executor/compile/input_map.h"
#include "vector/expression.h"

namespace columnar {

// Turns planned expressions that CanRunOnBatches into kernels. What has no kernel goes to
// PostgreSQL's evaluator. Parameters and stable functions are evaluated once, so the results are
// good for one pass over the table. It throws rather than jumps, and is used on the host thread;
// what it makes may run on any one thread.
class Compiler {
 public:
  Compiler(PlanState* node, InputMap& inputs);

  // Frees memory(). The expressions compiled so far must be gone.
  void Reset();

  // Whether the batches of what is compiled from now on may hold rows that the user must learn
  // nothing of. If so, what is not leakproof sees only the rows that it is asked about.
  void set_hides_rows(bool hides) { scope_.hides_rows = hides; }

  ExpressionPtr Value(Expr* expression);
  PredicatePtr Condition(Expr* expression);

  // The same for an expression that may never be reached, of which nothing is evaluated before a
  // row does reach it.
  ExpressionPtr BranchValue(Expr* expression);
  PredicatePtr BranchCondition(Expr* expression);

  // Whether some condition can judge zones only after a row has reached it.
  bool has_deferred_conditions() const { return has_deferred_conditions_; }

  // These are for the compilers of single kinds of expression. PostgreSQL's memory comes from
  // memory() while they run.
  std::optional<InputId> KeyInputOf(const Var* column, JsonPath path);
  InputId InputOf(const Var* column) { return scope_.inputs->InputOf(column); }
  PlanState* node() const { return node_; }
  MemoryContext memory() const { return memory_; }
  ExprContext* context() const { return context_; }
  // Evaluates an expression that depends on no row.
  NullableDatum Evaluate(Expr* constant);
  // The same, as a column of one row.
  Column EvaluateToColumn(Expr* constant);
  // The value of a constant or a parameter, unless it is NULL or evaluating it might fail.
  std::optional<Datum> KnownValue(Expr* operand);
  // For a batch whose inputs are the arguments that the expression has stand-ins for.
  ExpressionPtr ValueOfStandIns(Expr* expression);
  bool has_stand_ins() const { return scope_.has_stand_ins; }

 private:
  class DeferredCondition;
  class DeferredConstant;
  // What holds for the part of an expression that is being compiled.
  struct Scope {
    InputMap* inputs = nullptr;
    bool hides_rows = false;
    bool has_blinders = false;
    bool in_branch = false;
    bool has_stand_ins = false;
    int conditions_as_values = 0;  // that it lies within
  };

  // Calls `compile` in another scope.
  template <typename Compile>
  auto Within(Scope scope, Compile&& compile);
  bool NeedsBlinders(Expr* expression) const;
  Scope Blindered() const;
  Scope InBranch() const;

  ExpressionPtr ValueKernel(Expr* expression);
  PredicatePtr LogicKernel(Expr* expression);
  // For a condition that is not built of other conditions. Evaluates its constant operands.
  PredicatePtr SimpleCondition(Expr* expression);
  bool CannotFail(Expr* operand) const;
  bool MayEvaluateEarly(Expr* constant) const;
  bool MustDefer(Expr* condition) const;

  PlanState* node_;
  Scope scope_;
  MemoryContext memory_;
  ExprContext* context_;
  bool has_deferred_conditions_ = false;
};

}  // namespace columnar
