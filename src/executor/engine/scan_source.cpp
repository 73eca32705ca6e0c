#include "executor/engine/scan_source.h"

#include "base/cancel.h"
#include "engine/feeder.h"
#include "engine/hash/key_filter.h"
#include "engine/operators/projection.h"
#include "executor/expression_shapes.h"
#include "executor/scan/scan_execution.h"
#include "executor/scan/scan_node.h"
#include "pg/guard.h"

namespace columnar {
namespace {

struct BlockTask {
  SelectedBlock block;
  FetchedBytes fetched;
  uint64_t sequence = 0;
};

struct JoinRestriction {
  std::vector<InputId> keys;
  const KeyFilter* filter;
};

class KeyHint final : public Predicate {
 public:
  KeyHint(const KeyFilter& filter, size_t key, ExpressionPtr value)
      : filter_(filter), key_(key), value_(std::move(value)) {}

  void Select(Batch& /*batch*/, bool /*wanted*/, Selection& /*rows*/) override {}
  Outcomes Judge(ZoneSource& source) override {
    return {filter_.MayMatch(key_, *value_, source), true, true};
  }

 private:
  const KeyFilter& filter_;
  size_t key_;
  ExpressionPtr value_;
};

// What the lanes have counted, on its way to the host. It outlives the source.
class ScanTally final : public Tally {
 public:
  explicit ScanTally(PlanState* node) : node_(node) {}

  void Add(ScanCounters& counters) {
    const std::lock_guard lock(mutex_);
    pending_.Add(std::exchange(counters, {}));
  }
  void Report() override {
    if (scan == nullptr) return;
    {
      const std::lock_guard lock(mutex_);
      InstrCountFiltered1(node_, pending_[ScanCounters::kFiltered]);
      scan->counters().Add(std::exchange(pending_, {}));
    }
    scan->Report();
  }

  BlockScan* scan = nullptr;  // once the pass has begun

 private:
  PlanState* node_;
  std::mutex mutex_;
  ScanCounters pending_;
};

class ScanSource final : public Operator {
 public:
  ScanSource(TreeBuilder& builder, PlanState* node, List* columns, ScanTally& tally)
      : Operator(KindsOf(columns)),
        context_(builder.context()),
        hides_rows_(builder.hides_rows()),
        execution_(*ExecutionOf(node)),
        columns_(columns),
        tally_(tally),
        feeder_([this](BlockTask& task) { return MakeTask(task); }, kTasksOfHelper) {}

  void Restrict(std::span<const InputId> keys, const KeyFilter& filter) override {
    // A computed key could fail for a row that the join would never have come to.
    const bool is_plain = std::ranges::all_of(keys, [&](InputId key) {
      return pg::Call([&] {
        return IsReadable(AsNode(WithoutRelabel(ExprAt(columns_, static_cast<int>(key)))));
      });
    });
    if (is_plain) restrictions_.push_back({{keys.begin(), keys.end()}, &filter});
  }
  void Prepare() override {}

  // Looks ahead, since zone maps and indexes often leave next to nothing.
  unsigned Width() const override {
    constexpr uint64_t kLeastRowsOfBlock = 2048;
    constexpr size_t kMostBlocksAhead = 16;
    const int helpers = RelationGetParallelWorkers(execution_.table(), -1);
    if (helpers >= 0) return std::min<unsigned>(1 + helpers, context_.team.lanes());
    if (context_.team.lanes() == 1) return 1;
    while (context_.LanesFor(rows_ahead_) < context_.team.lanes()) {
      if (ahead_.size() >= kMostBlocksAhead * context_.team.lanes()) return context_.team.lanes();
      SelectedBlock block;
      if (!SelectBlock(block)) break;
      rows_ahead_ += std::max<uint64_t>(block.selection.size(), kLeastRowsOfBlock);
      ahead_.push_back(std::move(block));
    }
    return context_.LanesFor(rows_ahead_);
  }

  StreamPtr Open() override;

 private:
  friend class ScanStream;
  static constexpr unsigned kTasksOfHelper = 4;

  bool SelectBlock(SelectedBlock& block) const {
    if (has_ended_) return false;
    if (tally_.scan == nullptr) Start();
    BlockScan& scan = *tally_.scan;
    while (const std::optional<BlockPlace> place = scan.ClaimNext()) {
      scan.MoveTo(*place);
      if (!scan.Preselect()) continue;
      scan.HandOver(block);
      return true;
    }
    has_ended_ = true;
    return false;
  }

  void Start() const {
    BlockScan& scan = execution_.Blocks();
    scan.Start(nullptr);
    for (const auto& [keys, filter] : restrictions_) {
      for (size_t i = 0; i < keys.size(); ++i) {
        scan.AddHint(std::make_unique<KeyHint>(
            *filter, i, scan.compiler().BranchValue(ExprAt(columns_, static_cast<int>(keys[i])))));
      }
    }
    tally_.scan = &scan;
  }

  bool MakeTask(BlockTask& task) {
    tally_.Report();
    if (!ahead_.empty()) {
      task.block = std::move(ahead_.front());
      ahead_.pop_front();
    } else if (!SelectBlock(task.block)) {
      if (tally_.scan != nullptr) tally_.scan->CloseSegments();
      return false;
    }
    task.sequence = ++sequence_;
    task.fetched.Clear();
    if (!feeder_.is_shared() || !task.block.segment) return true;
    // What no lane has needed of late is left for it to ask for.
    const uint64_t recent = uint64_t{3} * kTasksOfHelper * context_.team.lanes();
    for (InputId input = 0; input < last_reads_.size(); ++input) {
      if (last_reads_[input] + recent >= sequence_)
        inputs_->FetchAhead(input, *task.block.segment, task.block.number, task.fetched);
    }
    return true;
  }

  const EngineContext& context_;
  bool hides_rows_;
  ScanExecution& execution_;
  List* columns_;
  ScanTally& tally_;
  std::vector<JoinRestriction> restrictions_;
  mutable std::deque<SelectedBlock> ahead_;
  mutable uint64_t rows_ahead_ = 0;
  mutable bool has_ended_ = false;
  Feeder<BlockTask> feeder_;
  uint64_t sequence_ = 0;
  const BlockBatch* inputs_ = nullptr;             // the first lane's; all have the same
  std::vector<std::atomic<uint64_t>> last_reads_;  // for each input, the task
};

class ScanStream final : public Stream {
 public:
  explicit ScanStream(ScanSource& source) : source_(source), lane_(source.execution_.TakeLane()) {
    const ScanPlan& plan = source.execution_.plan();
    Compiler& compiler = lane_->compiler;
    for (int place = 0; place < list_length(plan.quals); ++place) {
      compiler.set_hides_rows(!list_member_int(plan.trusted_qual_places, place));
      quals_.push_back(compiler.Condition(ExprAt(plan.quals, place)));
    }
    compiler.set_hides_rows(source.hides_rows_);
    std::vector<ExpressionPtr> columns;
    for (Expr* column : Each<Expr*>(source.columns_))
      columns.push_back(compiler.BranchValue(column));
    projected_.emplace(std::move(columns));
    selectivities_.resize(source.restrictions_.size());
    source.feeder_.AddTaker();
    if (source.inputs_ != nullptr) return;
    source.inputs_ = &lane_->batch;
    source.last_reads_ = std::vector<std::atomic<uint64_t>>(lane_->batch.inputs());
  }
  ScanStream(const ScanStream&) = delete;
  ScanStream& operator=(const ScanStream&) = delete;
  ~ScanStream() override {
    projected_.reset();
    quals_.clear();
    source_.tally_.Add(lane_->counters);
    lane_->batch.FreeInputs();
    source_.execution_.GiveBack(std::move(lane_));
  }

  bool Next(Slice& slice) override {
    while (true) {
      if (task_) NoteReads();
      if (!source_.feeder_.Take(task_)) return false;
      if (Select(slice)) return true;
      CheckForCancel();
    }
  }

 private:
  struct Selectivity {
    uint64_t tested = 0;
    uint64_t passed = 0;
  };

  void NoteReads() {
    for (InputId input = 0; input < source_.last_reads_.size(); ++input) {
      if (lane_->batch.TakeWasRead(input))
        source_.last_reads_[input].store(task_->sequence, std::memory_order_relaxed);
    }
    source_.tally_.Add(lane_->counters);
  }

  void MoveTo(SelectedBlock& block) {
    BlockBatch& batch = lane_->batch;
    std::swap(fetched_, task_->fetched);
    if (!block.segment) {
      batch.SetTail(block.tail);
    } else {
      if (block.segment != original_) {
        segment_.emplace(*block.segment, fetched_);
        original_ = block.segment;
      }
      batch.SetBlock(*segment_, block.number);
    }
    batch.selection().swap(block.selection);
    batch.deleted().swap(block.deleted);
  }

  bool Select(Slice& slice) {
    MoveTo(task_->block);
    BlockBatch& batch = lane_->batch;
    Selection& rows = batch.selection();
    const size_t before = rows.size();
    if (lane_->compiler.has_deferred_conditions() && IsSkippedLate()) {
      lane_->counters[ScanCounters::kSkippedByZoneMap] += before;
      return false;
    }
    for (const int place : task_->block.open_quals) {
      if (!rows.empty()) quals_[place]->Select(batch, true, rows);
    }
    slice = {&batch, &rows, task_->sequence, batch.deleted()};
    projected_->Project(slice);
    for (size_t i = 0; i < selectivities_.size() && !rows.empty(); ++i)
      Restrict(source_.restrictions_[i], selectivities_[i], rows);
    lane_->counters[ScanCounters::kFiltered] += before - rows.size();
    lane_->counters[ScanCounters::kKept] += rows.size();
    return !rows.empty();
  }

  // By conditions whose operands only this lane has evaluated.
  bool IsSkippedLate() {
    lane_->batch.UseBloomFilters(true);
    return task_->block.segment && std::ranges::any_of(task_->block.open_quals, [&](int place) {
             return !quals_[place]->Judge(lane_->batch).may_be_true;
           });
  }

  void Restrict(const JoinRestriction& restriction, Selectivity& seen, Selection& rows) {
    constexpr uint64_t kTrialRows = 16384;
    if (!restriction.filter->tests_rows() ||
        (seen.tested > kTrialRows && seen.passed * 2 > seen.tested))
      return;
    seen.tested += rows.size();
    restriction.filter->Select(ReadColumns(*projected_, restriction.keys), rows);
    seen.passed += rows.size();
  }

  ScanSource& source_;
  std::unique_ptr<ScanLane> lane_;
  std::vector<PredicatePtr> quals_;
  std::optional<ProjectedBatch> projected_;
  std::vector<Selectivity> selectivities_;
  std::unique_ptr<BlockTask> task_;
  FetchedBytes fetched_;
  std::shared_ptr<SegmentReader> original_;
  std::optional<SegmentReader> segment_;  // this thread's reader of it
};

StreamPtr ScanSource::Open() { return std::make_unique<ScanStream>(*this); }

}  // namespace

OperatorPtr MakeScanSource(TreeBuilder& builder, PlanState* node, List* columns) {
  auto tally = std::make_unique<ScanTally>(node);
  OperatorPtr source = std::make_unique<ScanSource>(builder, node, columns, *tally);
  builder.Keep(std::move(tally));
  return source;
}

}  // namespace columnar
