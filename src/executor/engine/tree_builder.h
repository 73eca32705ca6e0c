#pragma once

#include "engine/operator.h"
#include "executor/compile/compiler.h"
#include "executor/engine/columns.h"
#include "executor/engine/engine_plan.h"

namespace columnar {

// Something that the engine has counted for PostgreSQL, and tells it of on the host.
class Tally {
 public:
  virtual ~Tally() = default;
  virtual void Report() = 0;
};

// An operator, and some expressions restated over its columns.
struct Built {
  OperatorPtr root;
  List* expressions = NIL;
};

// Turns plan nodes into operators, for one pass. It must outlive them, allocates in the current
// memory context, and throws rather than jumps.
class TreeBuilder {
 public:
  // `compiler` is for expressions of ColumnVariables.
  TreeBuilder(const EngineContext& context, Compiler& compiler, bool hides_rows)
      : context_(context),
        solo_context_{solo_team_, context.spill, context.sort_bytes, context.hash_bytes,
                      context.lane_rows},
        compiler_(compiler),
        hides_rows_(hides_rows) {}

  // The operator's columns are those wanted. Any node will do: what is not ours gives its rows.
  OperatorPtr Build(PlanState* node, const WantedColumns& wanted);
  // For the node that PostgreSQL runs: its leaves, in the rows that pass `quals`.
  OperatorPtr BuildTop(PlanState* node, List* quals);

  const EngineContext& context() const { return context_; }
  // For an operator that must run on the host alone.
  const EngineContext& solo_context() const { return solo_context_; }
  Compiler& compiler() const { return compiler_; }
  bool hides_rows() const { return hides_rows_; }
  std::vector<PredicatePtr> CompileConditions(const List* conditions) const;

  void Keep(std::unique_ptr<Tally> tally) { tallies_.push_back(std::move(tally)); }
  void Report() const;

 private:
  // The expressions' Vars number the node's target list.
  OperatorPtr BuildExpressions(PlanState* node, List* expressions);
  OperatorPtr BuildAppend(AppendState* node, List* expressions);
  // `outputs` and `quals` are over the node's children.
  OperatorPtr BuildStep(PlanState* node, List* outputs, List* quals, bool is_measured);
  OperatorPtr Project(OperatorPtr input, List* expressions) const;

  const EngineContext& context_;
  Team solo_team_{1};
  EngineContext solo_context_;
  Compiler& compiler_;
  bool hides_rows_;
  std::vector<std::unique_ptr<Tally>> tallies_;
};

// About what the wanted columns of all a node's rows take.
double ExpectedBytes(const PlanState* node, const WantedColumns& wanted);

// Each step of the engine, in a file of its own. `expressions` are over the node's children.
using StepBuilder = Built(TreeBuilder& builder, PlanState* node, const EnginePlan& plan,
                          List* expressions);
StepBuilder BuildGroupStep;
StepBuilder BuildSortStep;
StepBuilder BuildJoinStep;
StepBuilder BuildWindowStep;
StepBuilder BuildExpansionStep;

}  // namespace columnar
