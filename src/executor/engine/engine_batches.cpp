#include "executor/engine/engine_batches.h"

#include "engine/result_reader.h"
#include "engine/rows/gather.h"
#include "executor/engine/engine_node.h"
#include "executor/engine/temporary_files.h"
#include "executor/engine/tree_builder.h"
#include "pg/memory.h"
#include "pg/threads.h"
#include "segment/segment_spec.h"
#include "table/write/batch_source.h"

namespace columnar {
namespace {

WantedColumns VisibleOutputsOf(const Plan& plan) {
  WantedColumns wanted;
  for (TargetEntry* entry : Each<TargetEntry*>(plan.targetlist)) {
    if (entry->resjunk) continue;
    wanted.AddAgain(AsExpr(pg::Call([&] { return makeVarFromTargetEntry(OUTER_VAR, entry); })),
                    KeyForm::kAsItIs);
  }
  return wanted;
}

// A long constant or dictionary entry takes its room in every row of a load.
size_t RowsThatFitBlock(std::span<const Column* const> columns, Rows rows) {
  size_t bytes = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    for (const Column* column : columns) bytes += column->ValueBytes(rows[i]);
    if (bytes >= kBlockBytes) return i + 1;
  }
  return rows.size();
}

void TakeSlices(ResultReader& reader, size_t width, const BatchSource::Taker& take) {
  RowBatch batch;
  batch.columns.resize(width);
  std::vector<const Column*> columns(width);
  for (Slice slice; reader.Next(slice);) {
    for (InputId input = 0; input < width; ++input) columns[input] = &slice.Read(input);
    for (Rows rest = *slice.rows; !rest.empty();) {
      const Rows rows = rest.first(RowsThatFitBlock(columns, rest));
      for (size_t i = 0; i < width; ++i) GatherRows<uint16_t>(*columns[i], rows, batch.columns[i]);
      take(batch, rows.size());
      rest = rest.subspan(rows.size());
    }
  }
}

class EngineBatches final : public BatchSource, private InputMap {
 public:
  bool CanRead(PlanState* node) override {
    return pg::Call([&] { return MakesColumns(node); });
  }

  void Read(PlanState* node, const Taker& take) override {
    const pg::ContextScope scope(node->state->es_query_cxt);
    Team team(pg::LanesWithHelpers(max_parallel_workers_per_gather));
    TemporaryFiles files(std::min(team.lanes(), 8U));
    const EngineContext context = {team, files, work_mem * size_t{1024}, get_hash_memory_limit(),
                                   kBlockRows};
    Compiler compiler(node, *this);
    // Only the outputs are computed here, and those gain little from rows that were not asked for.
    constexpr bool kHidesRows = true;
    compiler.set_hides_rows(kHidesRows);
    TreeBuilder builder(context, compiler, kHidesRows);
    {
      const OperatorPtr root = builder.Build(node, VisibleOutputsOf(*node->plan));
      ResultReader reader(context, *root);
      TakeSlices(reader, root->kinds().size(), take);
    }
    builder.Report();
    files.Close();
  }

 private:
  // Rows that PostgreSQL's own nodes make are slots to begin with. Jumps.
  static bool MakesColumns(PlanState* node) {
    if (!GivesBatches(node->plan)) return false;
    if (IsA(node, ResultState)) return MakesColumns(outerPlanState(node));
    if (IsA(node, SubqueryScanState)) {
      return MakesColumns(castNode(SubqueryScanState, node)->subplan);
    }
    if (!IsA(node, AppendState)) return true;
    const AppendState& append = *castNode(AppendState, node);
    return std::any_of(append.appendplans, append.appendplans + append.as_nplans, MakesColumns);
  }

  InputId InputOf(const Var* column) override { return column->varattno - 1; }
};

}  // namespace

void InitEngineBatches() {
  static EngineBatches source;
  batch_source = &source;
}

}  // namespace columnar
