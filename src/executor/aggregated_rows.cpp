// ScanMode::kAggregate. When the groups outgrow work_mem they are returned and forgotten, and the
// Agg node above, which can spill, puts their parts together.

#include <vector>

#include "executor/accumulator.h"
#include "executor/datum_reader.h"
#include "executor/group_keys.h"
#include "executor/row_source.h"
#include "pg/memory.h"

namespace columnar {
namespace {

class AggregatedRows final : public RowSource {
 public:
  AggregatedRows(BlockScan& scan, const ScanPlan& plan, TupleTableSlot* slot)
      : scan_(scan), slot_(slot) {
    Compiler& compiler = scan.compiler();
    for (int place = 0; place < list_length(plan.outputs); ++place) {
      Expr* output = ExprAt(plan.outputs, place);
      if (!IsA(output, Aggref)) {
        groups_.Add(compiler, output);
        keys_.push_back({place, DatumReader(ColumnTypeOf(output))});
        continue;
      }
      Aggref* call = castNode(Aggref, output);
      Aggregate& aggregate = aggregates_.emplace_back();
      aggregate.place = place;
      if (call->aggfilter != nullptr) aggregate.filter = compiler.BranchCondition(call->aggfilter);
      aggregate.states = MakeKernelAccumulator(compiler, call, plan.outputs);
      if (!aggregate.states) aggregate.states = MakeGeneralAccumulator(compiler, call);
    }
    std::fill_n(slot->tts_isnull, slot->tts_tupleDescriptor->natts, true);
  }

  bool Next(ScanDirection /*direction*/) override {
    if (next_ == groups_.table().size() && !Refill()) return false;
    ExprContext* context = scan_.compiler().context();
    const pg::ContextScope scope(context->ecxt_per_tuple_memory);
    pg::Call([&] {
      ResetExprContext(context);
      ExecClearTuple(slot_);
      for (Key& key : keys_) {
        slot_->tts_values[key.place] = key.reader.Read(next_, &slot_->tts_isnull[key.place]);
      }
      for (const Aggregate& aggregate : aggregates_) {
        const NullableDatum partial = aggregate.states->Partial(next_);
        slot_->tts_values[aggregate.place] = partial.value;
        slot_->tts_isnull[aggregate.place] = partial.isnull;
      }
      ExecStoreVirtualTuple(slot_);
    });
    ++next_;
    return true;
  }

  void Close() override { ForgetGroups(); }

 private:
  struct Key {
    int place;  // in the slot
    DatumReader reader;
  };
  struct Aggregate {
    int place = 0;
    PredicatePtr filter;
    std::unique_ptr<Accumulator> states;
  };

  void ForgetGroups() {
    next_ = 0;
    groups_.ForgetGroups();
    for (const Aggregate& aggregate : aggregates_) aggregate.states->Clear();
  }

  bool Refill() {
    ForgetGroups();
    while (const std::optional<BlockPlace> block = scan_.ClaimNext()) {
      scan_.MoveTo(*block);
      if (!scan_.Filter()) continue;
      AddBatch(scan_.batch());
      if (IsFull()) break;
    }
    if (groups_.table().size() == 0) return false;
    for (size_t i = 0; i < keys_.size(); ++i) keys_[i].reader.Bind(groups_.table().key(i));
    return true;
  }

  void AddBatch(BlockBatch& batch) {
    scan_.counters()[ScanCounters::kKept] += batch.selection().size();
    const GroupedRows grouped = groups_.Group(batch);
    for (const Aggregate& aggregate : aggregates_) {
      aggregate.states->Grow(groups_.table().size());
      const Outcomes outcomes =
          aggregate.filter ? aggregate.filter->Judge(batch) : Outcomes{true, false, false};
      if (outcomes.IsAlwaysTrue()) {
        aggregate.states->Add(batch, grouped);
      } else if (outcomes.may_be_true) {
        Assign(grouped.rows, passed_);
        aggregate.filter->Select(batch, true, passed_);
        if (!passed_.empty()) aggregate.states->Add(batch, grouped.Narrow(passed_, runs_));
      }
    }
  }

  bool IsFull() const {
    // Keys are held in columns, whose bytes must stay under 4 GB.
    constexpr size_t kMaxBytes = size_t{1} << 30;
    size_t bytes = groups_.table().MemoryBytes();
    for (const Aggregate& aggregate : aggregates_) bytes += aggregate.states->MemoryBytes();
    return bytes > std::min(work_mem * size_t{1024}, kMaxBytes);
  }

  BlockScan& scan_;
  TupleTableSlot* slot_;
  GroupKeys groups_;
  std::vector<Key> keys_;
  std::vector<Aggregate> aggregates_;
  Selection passed_;
  Buffer<GroupRun> runs_;
  GroupId next_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> MakeAggregatedRows(BlockScan& scan, const ScanPlan& plan,
                                              TupleTableSlot* slot) {
  return std::make_unique<AggregatedRows>(scan, plan, slot);
}

}  // namespace columnar
