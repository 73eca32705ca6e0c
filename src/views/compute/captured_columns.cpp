#include "views/compute/captured_columns.h"

#include "executor/engine/engine_node.h"
#include "executor/expression_shapes.h"
#include "executor/switches.h"
#include "pg/nodes.h"
#include "planner/engine/conversion.h"
#include "table/column_type.h"
#include "views/definition/program.h"

namespace columnar::views {

void AppendCapturedColumns(const ContinuousView& view, Oid table, const RowBatch& batch,
                           OfferedRows* captured) {
  TupleDesc type = view.program->row_type;
  for (int i = static_cast<int>(captured->kinds.size()); i < type->natts; ++i) {
    captured->kinds.push_back(ColumnType::Of(*TupleDescAttr(type, i)).kind);
  }
  OfferedRows::Block& block = captured->blocks.emplace_back();
  block.rows = batch.rows();
  block.columns.resize(type->natts);
  for (const int column : Each<int>(view.sources.driver_columns)) {
    block.columns[column - 1] = batch.columns[DriverColumnIn(view, table, column) - 1];
    captured->bytes += block.columns[column - 1].MemoryBytes();
  }
  captured->rows += block.rows;
  captured->bytes += sizeof(Column) * type->natts + block.rows;
}

void StoreAsRows(const ContinuousView& view, const OfferedRows& captured, Tuplestorestate* rows) {
  TupleDesc type = view.program->row_type;
  auto* values = Allocate<Datum>(type->natts);
  auto* nulls = Allocate<bool>(type->natts);
  auto* types = Allocate<ColumnType>(type->natts);
  for (int i = 0; i < type->natts; ++i) {
    nulls[i] = true;
    types[i] = ColumnType::Of(*TupleDescAttr(type, i));
  }
  MemoryContext memory =
      AllocSetContextCreate(CurrentMemoryContext, "captured values", ALLOCSET_DEFAULT_SIZES);
  MemoryContext outer = MemoryContextSwitchTo(memory);
  for (const OfferedRows::Block& block : captured.blocks) {
    CHECK_FOR_INTERRUPTS();
    for (uint32_t row = 0; row < block.rows; ++row) {
      MemoryContextReset(memory);
      for (const int number : Each<int>(view.sources.driver_columns)) {
        const Column& column = block.columns[number - 1];
        nulls[number - 1] = column.IsNull(row);
        if (!nulls[number - 1])
          values[number - 1] = EntryToDatum(column, types[number - 1], column.EntryOf(row));
      }
      tuplestore_putvalues(rows, type, values, nulls);
    }
  }
  MemoryContextSwitchTo(outer);
  MemoryContextDelete(memory);
}

bool GroupInEngine(PlannedStmt* plan) {
  Plan** grouping = IsA(plan->planTree, Sort) ? &plan->planTree->lefttree : &plan->planTree;
  if (!IsEngineOn() || plan->subplans != NIL || !IsA(*grouping, Agg)) return false;
  Agg* node = Copy(castNode(Agg, *grouping));
  const bool is_sorted = node->aggstrategy == AGG_SORTED && IsA(node->plan.lefttree, Sort);
  const Plan* scan = is_sorted ? node->plan.lefttree->lefttree : node->plan.lefttree;
  if (!IsA(scan, NamedTuplestoreScan) || !CanRunOnBatches(AsExpr(scan->qual)) ||
      !CanRunOnBatches(AsExpr(scan->targetlist)))
    return false;
  bool uses_engine = false;
  PlanPlace place;
  place.uses_engine = &uses_engine;
  Plan* converted = ConvertGrouping(&node->plan, place).plan;
  const Plan* lowest = converted;
  while (lowest != nullptr && IsEngineNode(lowest)) lowest = lowest->lefttree;
  if (lowest != scan) return false;
  *grouping = converted;
  plan->jitFlags = 0;
  return true;
}

}  // namespace columnar::views
