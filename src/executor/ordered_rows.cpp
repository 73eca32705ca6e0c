// ScanMode::kOrdered. Rows are returned in rounds of growing size. A round reads only the filter's
// columns and the first sort key until it knows its cutoff, then reads the rest for the rows within
// the cutoff, and has PostgreSQL sort those.

#include <algorithm>
#include <utility>
#include <vector>

#include "executor/block_queue.h"
#include "executor/expression_shapes.h"
#include "executor/row_output.h"
#include "executor/row_source.h"
#include "pg/memory.h"

namespace columnar {
namespace {

// Blocks that straddle a cutoff are read again, so rounds grow fast.
constexpr size_t kRoundGrowth = 8;

class OrderedRows final : public RowSource {
 public:
  OrderedRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output, bool may_go_back)
      : scan_(scan),
        plan_(plan),
        output_(output),
        may_go_back_(may_go_back),
        queue_(scan, plan),
        round_rows_(std::max(plan.expected_rows, 1)) {
    const pg::ContextScope scope(scan.compiler().memory());
    for (int place = 0; place < list_length(plan.sort_keys); ++place) {
      Expr* key = ExprAt(plan.sort_keys, place);
      keys_.push_back({scan.compiler().BranchValue(key), DatumReader(ColumnTypeOf(key))});
    }
    List* stored = output.StoredExpressions();
    pg::Call([&] {
      List* arrival = lappend(NIL, makeNullConst(INT8OID, -1, InvalidOid));
      TupleDesc layout =
          ExecTypeFromExprList(list_concat(list_concat_copy(plan.sort_keys, arrival), stored));
      unsorted_ = MakeTupleTableSlot(layout, &TTSOpsVirtual);
      sorted_ = MakeTupleTableSlot(layout, &TTSOpsMinimalTuple);
    });
  }

  bool Next(ScanDirection direction) override {
    if (may_go_back_) {
      if (sort_ == nullptr) RunRound();
      if (!FetchSorted(ScanDirectionIsForward(direction))) return false;
    } else {
      if (plan_.never_more && returned_++ >= plan_.expected_rows) return false;
      while (sort_ == nullptr || !FetchSorted(true)) {
        Close();
        if (queue_.empty()) return false;
        RunRound();
      }
    }
    output_.Restore(sorted_->tts_values + first_stored(), sorted_->tts_isnull + first_stored());
    return true;
  }

  void Close() override {
    if (sort_ == nullptr) return;
    pg::Call([&] {
      ExecClearTuple(sorted_);
      tuplesort_end(std::exchange(sort_, nullptr));
    });
  }

 private:
  struct Key {
    ExpressionPtr value;
    DatumReader reader;
  };

  // A sorted tuple holds the keys, the order of arrival, and then the output's values.
  size_t first_stored() const { return keys_.size() + 1; }

  bool FetchSorted(bool forward) {
    return pg::Call([&] {
      if (!tuplesort_gettupleslot(sort_, forward, false, sorted_, nullptr)) return false;
      slot_getallattrs(sorted_);
      return true;
    });
  }

  void RunRound() {
    BeginSort();
    // The cutoff's ranks must fit in work_mem; past that, one last round takes every row. A scan
    // that may go back has only one round.
    const bool takes_all = round_rows_ * 2 * sizeof(int64_t) > work_mem * size_t{1024} ||
                           (may_go_back_ && !plan_.never_more);
    if (takes_all) {
      while (std::optional<QueuedBlock> block = queue_.Pop(Ranking::kLast)) {
        if (Select(*block)) AddSelectionToSort();
      }
    } else {
      std::vector<QueuedBlock> visited;
      const int64_t cutoff = FindCutoff(visited);
      for (QueuedBlock& block : visited) {
        if (block.least_rank > cutoff || TakeRows(block, cutoff)) queue_.Push(std::move(block));
      }
    }
    pg::Call([&] { tuplesort_performsort(sort_); });
    round_rows_ *= kRoundGrowth;
  }

  // Returns a rank such that every row up to it is in `visited`, and enough are for this round.
  int64_t FindCutoff(std::vector<QueuedBlock>& visited) {
    RankCutoff cutoff(round_rows_);
    const Selection& selection = scan_.batch().selection();
    while (std::optional<QueuedBlock> block = queue_.Pop(cutoff.value())) {
      if (!Select(*block)) continue;
      block->least_rank = queue_.RankSelection();
      cutoff.Offer(queue_.ranks(), selection);
      if (plan_.never_more && block->least_rank > cutoff.value()) continue;
      if (!block->waiting) SetWaiting(*block, selection);
      visited.push_back(std::move(*block));
    }
    cutoff.Tighten();
    return cutoff.value();
  }

  // Sorts the block's rows up to `cutoff`, and returns whether others are left.
  bool TakeRows(QueuedBlock& block, int64_t cutoff) {
    Select(block);
    queue_.RankSelection();
    const Buffer<int64_t>& ranks = queue_.ranks();
    Selection& selection = scan_.batch().selection();
    Assign(selection, left_);
    KeepRows(selection, [&](uint16_t row) { return ranks[row] <= cutoff; });
    if (!selection.empty()) AddSelectionToSort();
    if (plan_.never_more) return false;
    RemoveRows(selection, left_);
    block.least_rank = Ranking::kLast;
    for (const uint16_t row : left_) block.least_rank = std::min(block.least_rank, ranks[row]);
    SetWaiting(block, left_);
    return !left_.empty();
  }

  bool Select(const QueuedBlock& block) {
    scan_.MoveTo(block.place);
    if (!block.waiting) return scan_.Filter();
    BlockBatch& batch = scan_.batch();
    SelectBits(block.waiting->words().data(), 0, batch.rows(), batch.selection());
    return true;
  }

  void SetWaiting(QueuedBlock& block, Rows rows) {
    block.waiting = std::make_unique<RowSet>();
    block.waiting->Reset(scan_.batch().rows(), rows.size() == scan_.batch().rows());
    if (rows.size() == scan_.batch().rows()) return;
    for (const uint16_t row : rows) block.waiting->Add(row);
  }

  void BeginSort() {
    const pg::ContextScope scope(scan_.compiler().memory());
    const int count = static_cast<int>(first_stored());
    Buffer<AttrNumber> attributes(count);
    Buffer<Oid> operators(count, Int8LessOperator);
    Buffer<Oid> collations(count, InvalidOid);
    Buffer<bool> nulls_first(count, false);
    for (int place = 0; place < count; ++place) {
      attributes[place] = static_cast<AttrNumber>(place + 1);
      if (place == count - 1) break;
      const SortGroupClause* clause = list_nth_node(SortGroupClause, plan_.sort_clauses, place);
      operators[place] = clause->sortop;
      collations[place] = exprCollation(AsNode(ExprAt(plan_.sort_keys, place)));
      nulls_first[place] = clause->nulls_first;
    }
    const int options = may_go_back_       ? TUPLESORT_RANDOMACCESS
                        : plan_.never_more ? TUPLESORT_ALLOWBOUNDED
                                           : TUPLESORT_NONE;
    pg::Call([&] {
      sort_ = tuplesort_begin_heap(unsorted_->tts_tupleDescriptor, count, attributes.data(),
                                   operators.data(), collations.data(), nulls_first.data(),
                                   work_mem, nullptr, options);
      if (options == TUPLESORT_ALLOWBOUNDED) tuplesort_set_bound(sort_, plan_.expected_rows);
    });
  }

  void AddSelectionToSort() {
    BlockBatch& batch = scan_.batch();
    for (Key& key : keys_) key.reader.Bind(key.value->Evaluate(batch, batch.selection()));
    output_.Prepare(batch);
    const int64_t first_arrival = scan_.ArrivalOfBlock();
    const int64_t sign = queue_.descending() ? -1 : 1;
    pg::Call([&] {
      Datum* values = unsorted_->tts_values;
      bool* nulls = unsorted_->tts_isnull;
      for (const uint16_t row : batch.selection()) {
        ExecClearTuple(unsorted_);
        for (size_t i = 0; i < keys_.size(); ++i) values[i] = keys_[i].reader.Read(row, &nulls[i]);
        values[keys_.size()] = Int64GetDatum(sign * (first_arrival + row));
        nulls[keys_.size()] = false;
        output_.Store(row);
        output_.Save(values + first_stored(), nulls + first_stored());
        tuplesort_puttupleslot(sort_, ExecStoreVirtualTuple(unsorted_));
      }
    });
  }

  BlockScan& scan_;
  const ScanPlan& plan_;
  RowOutput& output_;
  bool may_go_back_;
  BlockQueue queue_;
  std::vector<Key> keys_;
  size_t round_rows_;
  int64_t returned_ = 0;
  Selection left_;
  TupleTableSlot* unsorted_ = nullptr;
  TupleTableSlot* sorted_ = nullptr;
  Tuplesortstate* sort_ = nullptr;
};

}  // namespace

std::unique_ptr<RowSource> MakeOrderedRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output,
                                           bool may_go_back) {
  return std::make_unique<OrderedRows>(scan, plan, output, may_go_back);
}

}  // namespace columnar
