#include "executor/engine/plan_source.h"

#include "engine/rows/gather.h"
#include "executor/engine/columns.h"
#include "executor/expression_shapes.h"
#include "pg/memory.h"

namespace columnar {

PlanSource::PlanSource(const EngineContext& context, PlanState* node, List* columns)
    : Operator(KindsOf(columns)),
      context_(context),
      node_(node),
      feeder_([this](FedRows& task) { return Feed(task); }, 2) {
  for (Var* column : Each<Var*>(columns))
    fields_.emplace_back(column->varattno, ColumnTypeOf(column->vartype));
}

// The host makes every row, so one helper keeps up with it.
unsigned PlanSource::Width() const {
  // An engine further down does most of its work for its first row, and gets threads only now.
  auto* self = const_cast<PlanSource*>(this);
  if (sequence_ == 0 && context_.team.lanes() > 1) self->Collect(self->first_.emplace());
  const auto rows = static_cast<uint64_t>(std::min(node_->plan->plan_rows, 1e15));
  return has_ended_ ? 1 : std::min(context_.LanesFor(rows), 2U);
}

bool PlanSource::Feed(FedRows& task) {
  if (!first_) return Collect(task);
  task = std::move(*first_);
  first_.reset();
  return task.rows > 0;
}

bool PlanSource::Collect(FedRows& task) {
  // Batches start small, in case only the first rows are wanted.
  constexpr uint64_t kFirstRows = 64;
  constexpr size_t kMostBytes = size_t{1} << 20;
  const uint64_t most =
      std::min<uint64_t>(kFirstRows << std::min<uint64_t>(sequence_, 16), kBatchRows);
  std::vector<Column>& columns = task.batch.columns;
  task.rows = 0;
  task.sequence = sequence_++;
  const pg::ContextScope scope(node_->state->es_query_cxt);
  while (task.rows == 0 && !has_ended_) {
    ResetColumns(kinds(), columns);
    if (std::exchange(is_at_columns_, false)) {
      task.rows = TakeColumns(columns);
      continue;
    }
    pg::Call([&] {
      for (size_t bytes = 0; task.rows < most && bytes < kMostBytes; ++task.rows) {
        TupleTableSlot* row = NextRow();
        is_at_columns_ = IsAtColumns();
        has_ended_ = !is_at_columns_ && TupIsNull(row);
        if (has_ended_ || is_at_columns_) break;
        bytes = 0;
        for (size_t i = 0; i < fields_.size(); ++i) {
          bool is_null = false;
          const Datum value = slot_getattr(row, fields_[i].first, &is_null);
          is_null ? columns[i].AppendNull() : AppendDatum(columns[i], fields_[i].second, value);
          bytes += columns[i].bytes.size();
        }
      }
    });
  }
  return task.rows > 0;
}

}  // namespace columnar
