#include "engine/operators/top_rows.h"

#include "engine/hash/grouper.h"
#include "engine/operators/streaming.h"
#include "engine/rows/gather.h"
#include "vector/column_access.h"
#include "vector/ranking.h"

namespace columnar {
namespace {

// These are small beside the sort's own memory.
size_t SieveBytes(const EngineContext& context) {
  return context.sort_bytes / 4 / context.team.lanes();
}

// Holds the keys of the best rows so far, and of those that have beaten the last of them since.
class TopSieve {
 public:
  TopSieve(std::vector<OrderKey> keys, uint64_t count, bool keeps_ties, size_t most_bytes)
      : order_(std::move(keys)),
        count_(count),
        keeps_ties_(keeps_ties),
        most_bytes_(most_bytes),
        best_(order_.keys().size()) {}

  void operator()(Slice& slice) {
    if (has_given_up_) return;
    if (has_cutoff_) DropWorse(slice, keeps_ties_);
    if (slice.rows->empty()) return;
    for (size_t i = 0; i < best_.size(); ++i) {
      const Column& key = slice.Read(order_.inputs()[i]);
      best_[i].kind = key.kind;
      AppendRows<uint16_t>(key, *slice.rows, best_[i]);
    }
    if (best_[0].rows >= count_ + (has_cutoff_ ? count_ / 2 + 1 : 0)) {
      Tighten();
      // The cutoff may now be one of this slice's rows.
      DropWorse(slice, true);
    }
    if (BytesOfColumns(best_) + best_[0].rows * RowOrder::kSortBytesOfRow > most_bytes_) {
      has_given_up_ = true;
      best_.clear();
    }
  }

 private:
  void Tighten() {
    std::vector<const Column*> keys;
    for (const Column& key : best_) keys.push_back(&key);
    Buffer<uint32_t> sorted;
    order_.Sort(keys, best_[0].rows, sorted);
    for (Column& key : best_) {
      GatherRows(key, std::span<const uint32_t>(sorted).first(count_), scratch_);
      std::swap(key, scratch_);
    }
    has_cutoff_ = true;
  }

  void DropWorse(Slice& slice, bool keeps_ties) {
    Selection& rows = *slice.rows;
    const OrderKey& first = order_.keys()[0];
    if (!first.collator) DropByRank(slice);
    // Each later key is read only if some row ties in those before.
    Assign(rows, tied_);
    is_kept_.assign(slice.batch->rows(), 0);
    for (size_t i = 0; i < best_.size() && !tied_.empty(); ++i) {
      const Column& key = slice.Read(order_.inputs()[i]);
      order_.Comparing([&] { SettleTies(order_.keys()[i], key, best_[i]); });
      KeepRows(rows, [&](uint16_t row) { return is_kept_[row] != kWorse; });
    }
    if (!keeps_ties) KeepRows(rows, [&](uint16_t row) { return is_kept_[row] == kBetter; });
  }

  void SettleTies(const OrderKey& order, const Column& key, const Column& best) {
    constexpr int8_t kUnknown = 2;
    const bool by_entry = key.IsDictionary() && key.entries() <= tied_.size();
    if (by_entry) of_entry_.assign(key.entries(), kUnknown);
    KeepRows(tied_, [&](uint16_t row) {
      int8_t own = kUnknown;
      int8_t& known = by_entry && !key.IsNull(row) ? of_entry_[key.codes[row]] : own;
      if (known == kUnknown) known = static_cast<int8_t>(order.Compare(key, row, best, count_ - 1));
      return (is_kept_[row] = known) == 0;
    });
  }

  void DropByRank(Slice& slice) {
    const OrderKey& first = order_.keys()[0];
    const Ranking ranking(best_[0].kind, first.descending, first.nulls_first);
    CopyRange(best_[0], count_ - 1, 1, scratch_);
    const uint16_t only_row = 0;
    const int64_t cutoff = ranking.Rank(scratch_, {&only_row, 1}, ranks_);
    if (ranking.LeastIn(slice.batch->ZoneOf(first.input)) > cutoff ||
        ranking.Rank(slice.Read(first.input), *slice.rows, ranks_) > cutoff) {
      return slice.rows->clear();
    }
    KeepRows(*slice.rows,
             [&, ranks = ranks_.data()](uint16_t row) { return ranks[row] <= cutoff; });
  }

  static constexpr int8_t kBetter = -1;
  static constexpr int8_t kWorse = 1;

  RowOrder order_;
  uint64_t count_;
  bool keeps_ties_;
  size_t most_bytes_;
  std::vector<Column> best_;  // once there is a cutoff, it is row count_ - 1
  bool has_cutoff_ = false;
  bool has_given_up_ = false;
  Column scratch_;
  Buffer<int64_t> ranks_;
  Selection tied_;
  Buffer<int8_t> is_kept_;
  Buffer<int8_t> of_entry_;
};

// Holds a heap of the best ranks of each group.
class GroupTopSieve {
 public:
  GroupTopSieve(const std::vector<ValueKind>& kinds, std::vector<InputId> group_keys,
                const OrderKey& key, uint32_t count, size_t most_bytes)
      : group_keys_(std::move(group_keys)),
        key_(key.input),
        ranking_(kinds[key.input], key.descending, key.nulls_first),
        count_(count),
        most_bytes_(most_bytes),
        table_(KindsAt(kinds, group_keys_)) {}

  void operator()(Slice& slice) {
    // Forgetting only lets more rows through.
    if (table_.MemoryBytes() + heaps_.size() * sizeof(int64_t) > most_bytes_) {
      table_.Clear();
      heaps_.clear();
    }
    const GroupedRows grouped =
        grouper_.Group(ReadColumns(*slice.batch, group_keys_), *slice.rows, table_);
    if (size_t{table_.size()} * count_ * sizeof(int64_t) > 2 * most_bytes_) {
      table_.Clear();
      return heaps_.clear();
    }
    while (heaps_.size() < size_t{table_.size()} * count_) heaps_.push_back(Ranking::kLast);
    ranking_.Rank(slice.Read(key_), *slice.rows, ranks_);
    const int64_t* ranks = ranks_.data();
    hopeful_.clear();
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      int64_t* heap = heaps_.data() + size_t{group} * count_;
      for (const uint16_t row : rows) {
        if (ranks[row] > heap[0]) continue;
        hopeful_.push_back({group, row});
        std::pop_heap(heap, heap + count_);
        heap[count_ - 1] = ranks[row];
        std::push_heap(heap, heap + count_);
      }
    });
    slice.rows->clear();
    for (const auto [group, row] : hopeful_) {
      if (ranks[row] <= heaps_[size_t{group} * count_]) slice.rows->push_back(row);
    }
  }

 private:
  struct Hopeful {
    GroupId group;
    uint16_t row;
  };

  std::vector<InputId> group_keys_;
  InputId key_;
  Ranking ranking_;
  uint32_t count_;
  size_t most_bytes_;
  KeyTable table_;
  Grouper grouper_;
  Buffer<int64_t> heaps_;
  Buffer<int64_t> ranks_;
  Buffer<Hopeful> hopeful_;
};

}  // namespace

OperatorPtr MakeTopRows(const EngineContext& context, OperatorPtr input,
                        const std::vector<OrderKey>& keys, uint64_t count, bool keeps_ties) {
  const size_t bytes = SieveBytes(context);
  if (count == 0 || count > bytes / RowOrder::kSortBytesOfRow) return input;
  return MakeSifting(
      std::move(input), [=] { return Sieve(TopSieve(keys, count, keeps_ties, bytes)); }, false);
}

OperatorPtr MakeTopRowsOfGroups(const EngineContext& context, OperatorPtr input,
                                const std::vector<InputId>& group_keys, const OrderKey& first_key,
                                uint64_t count) {
  const size_t bytes = SieveBytes(context);
  if (count == 0 || count > bytes / sizeof(int64_t)) return input;
  const std::vector<ValueKind> kinds = input->kinds();
  return MakeSifting(
      std::move(input),
      [=] { return Sieve(GroupTopSieve(kinds, group_keys, first_key, count, bytes)); }, false);
}

}  // namespace columnar
