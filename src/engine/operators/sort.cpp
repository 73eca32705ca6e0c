// A distribution sort: rows are split, by hash into clusters and by sampled ranges, until each pile
// fits a lane's memory. A pile is sorted only when its turn comes.

#include "engine/operators/sort.h"

#include <deque>

#include "engine/hash/key_hash.h"
#include "engine/rows/gather.h"
#include "engine/sort/splitters.h"

namespace columnar {
namespace {

// Larger piles miss the cache.
constexpr size_t kBestPileBytes = size_t{2} << 20;
constexpr size_t kLargestPileBytes = size_t{32} << 20;

struct Pile {
  std::shared_ptr<RowStore> store;
  unsigned partition = 0;
  unsigned depth = 0;
  bool is_in_order = false;
  bool may_split_by_hash = false;

  uint64_t rows() const { return store->RowsIn(partition); }
  uint64_t bytes() const { return store->BytesIn(partition) + rows() * RowOrder::kSortBytesOfRow; }
};

class Sort final : public Operator {
 public:
  Sort(const EngineContext& context, OperatorUsage& usage, OperatorPtr input, SortSpec spec)
      : Operator(input->kinds()),
        context_(context),
        usage_(usage),
        input_(std::move(input)),
        order_(std::move(spec.keys)),
        cluster_keys_(spec.cluster_keys),
        expected_bytes_(spec.expected_bytes),
        inputs_(FirstInputs(kinds().size())) {}

  void Prepare() override {
    const unsigned lanes = context_.team.lanes();
    const size_t memory = context_.sort_bytes * 3 / 8;
    const unsigned partitions =
        is_clustered() ? RowStore::PartitionsFor(expected_bytes_, BestPileBytes(), memory / lanes)
                       : 1;
    const auto store = std::make_shared<RowStore>(
        kinds(), RowStore::Shape{partitions, memory, lanes}, context_.spill, usage_);
    Drain(context_, *input_, [&](unsigned lane, Slice& slice) {
      AddToClusters(*store, lane, ReadColumns(*slice.batch, inputs_), *slice.rows, 0,
                    slice.sequence);
    });
    input_.reset();
    rows_ = store->rows();
    stored_bytes_ = store->MemoryBytes();
    usage_.NoteMemory(stored_bytes_);
    for (unsigned partition = 0; partition < partitions; ++partition) {
      if (store->RowsIn(partition) > 0)
        piles_.push_back({store, partition, 0, false, is_clustered()});
    }
  }

  unsigned Width() const override {
    return is_clustered() && !order_.needs_host() ? context_.LanesFor(rows_) : 1;
  }
  bool GivesClusters() const override { return is_clustered(); }
  StreamPtr Open() override;

 private:
  friend class SortStream;

  bool is_clustered() const { return cluster_keys_ > 0; }
  size_t MostPileBytes() const {
    return std::min(context_.sort_bytes / 4 / context_.team.lanes(), kLargestPileBytes);
  }
  size_t BestPileBytes() const { return std::min(MostPileBytes() * 2 / 3, kBestPileBytes); }
  bool IsTooLarge(const Pile& pile) const {
    const size_t most =
        is_clustered() ? MostPileBytes() : std::min(MostPileBytes(), 4 * kBestPileBytes);
    return !pile.is_in_order && pile.rows() > 1 && pile.bytes() > most;
  }

  void AddToClusters(RowStore& store, unsigned lane, KeyColumns columns, Rows rows, unsigned depth,
                     uint64_t sequence) const {
    if (!is_clustered()) return store.Add(lane, columns, rows, nullptr, sequence);
    std::vector<const Column*> keys(cluster_keys_);
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = columns[order_.inputs()[i]];
    Buffer<uint64_t> hashes;
    HashKeys(keys, rows, hashes);
    store.AddByHash(lane, columns, rows, hashes.data(), depth, sequence);
  }

  const EngineContext& context_;
  OperatorUsage& usage_;
  OperatorPtr input_;
  RowOrder order_;
  size_t cluster_keys_;
  double expected_bytes_;
  std::vector<InputId> inputs_;
  uint64_t rows_ = 0;
  size_t stored_bytes_ = 0;
  std::vector<Pile> piles_;
  std::atomic<size_t> next_pile_ = 0;
  std::atomic<unsigned> streams_ = 0;
};

class SortStream final : public Stream, private LazyBatch {
 public:
  SortStream(Sort& sort, unsigned number)
      : LazyBatch(sort.kinds().size()),
        sort_(sort),
        number_(number),
        // The one stream of a whole order has the team work for it.
        lanes_(sort.is_clustered() || sort.order_.needs_host()
                   ? 1
                   : sort.context_.LanesFor(sort.rows_)),
        sorted_(lanes_) {}

  bool Next(Slice& slice) override {
    while (true) {
      if (in_order_) {
        if (const uint32_t rows = in_order_->Read(read_.columns)) {
          read_.Offer(rows, sequence_++, slice);
          return true;
        }
        in_order_.reset();
        waiting_.pop_front();
      } else if (current_ < ready_) {
        if (NextSorted(slice)) return true;
      } else if (!Advance()) {
        return false;
      }
    }
  }

 private:
  struct SortedPile {
    std::vector<Column> columns;
    Buffer<uint32_t> order;
  };

  bool NextSorted(Slice& slice) {
    const Buffer<uint32_t>& order = sorted_[current_].order;
    if (place_ == order.size()) {
      ++current_;
      place_ = 0;
      return false;
    }
    given_ = std::span(order).subspan(place_, std::min<size_t>(kBatchRows, order.size() - place_));
    place_ += given_.size();
    StartBatch(given_.size());
    SelectAll(given_.size(), selection_);
    slice = {this, &selection_, sequence_++, {}};
    return true;
  }

  const Column& Make(InputId input, Column& own) override {
    GatherRows(sorted_[current_].columns[input], given_, own);
    return own;
  }

  bool Advance() {
    if (waiting_.empty()) {
      const size_t next = sort_.next_pile_++;
      if (next >= sort_.piles_.size()) return false;
      waiting_.push_back(std::move(sort_.piles_[next]));
      sequence_ = uint64_t{next} << 40;
    }
    if (waiting_.front().is_in_order) {
      read_.columns.resize(sort_.kinds().size());
      in_order_.emplace(*waiting_.front().store, waiting_.front().partition);
    } else if (sort_.IsTooLarge(waiting_.front())) {
      SplitFirst();
    } else {
      SortFirstFew();
    }
    return true;
  }

  void ForEach(size_t count, const std::function<void(size_t index)>& body) const {
    if (lanes_ == 1) return body(0);
    sort_.context_.team.ForEach(count, [&](unsigned /*lane*/, size_t index) { body(index); });
  }

  void SortFirstFew() {
    current_ = 0;
    for (ready_ = 1; ready_ < std::min<size_t>(lanes_, waiting_.size()); ++ready_) {
      if (waiting_[ready_].is_in_order || sort_.IsTooLarge(waiting_[ready_])) break;
    }
    ForEach(ready_, [&](size_t index) {
      const Pile& pile = waiting_[index];
      SortedPile& sorted = sorted_[index];
      pile.store->Load(pile.partition, sorted.columns);
      sort_.order_.Sort(sort_.order_.KeysIn(sorted.columns), pile.rows(), sorted.order);
    });
    NoteMemory(waiting_[0].depth > 0 ? waiting_[0].store->MemoryBytes() : 0,
               waiting_[0].bytes() * std::max<size_t>(ready_, sort_.streams_));
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<ptrdiff_t>(ready_));
  }

  void SplitFirst() {
    const Pile pile = std::move(waiting_.front());
    waiting_.pop_front();
    const EngineContext& context = sort_.context_;
    const size_t memory =
        (context.sort_bytes * 3 / 8 >> std::min(pile.depth + (sort_.is_clustered() ? 1 : 0), 8U)) /
        sort_.streams_;
    const unsigned wanted =
        RowStore::PartitionsFor(pile.bytes(), sort_.BestPileBytes(), memory / lanes_);
    std::optional<Splitters> splitters;
    if (!pile.may_split_by_hash)
      splitters.emplace(sort_.order_, *pile.store, pile.partition, wanted);
    const RowStore::Shape shape = {splitters ? splitters->ranges() : wanted, memory, lanes_,
                                   number_};
    const auto store =
        std::make_shared<RowStore>(sort_.kinds(), shape, context.spill, sort_.usage_);
    ForEach(lanes_, [&](size_t lane) {
      Distribute(pile, splitters ? &*splitters : nullptr, lane, *store);
    });
    NoteMemory(store->MemoryBytes(), 0);
    for (unsigned partition = store->partitions(); partition-- > 0;) {
      const uint64_t rows = store->RowsIn(partition);
      if (rows == 0) continue;
      waiting_.push_front({store, partition, pile.depth + 1,
                           splitters && Splitters::HoldsEqualRows(partition),
                           !splitters && rows * wanted < pile.rows() * 2});
    }
  }

  void Distribute(const Pile& pile, const Splitters* splitters, unsigned lane,
                  RowStore& store) const {
    RowStore::Reader reader(*pile.store, pile.partition, lane, lanes_);
    OwnedBatch batch;
    batch.columns.resize(sort_.kinds().size());
    Buffer<uint8_t> ranges;
    while (const uint32_t rows = reader.Read(batch.columns)) {
      Slice slice;
      batch.Offer(rows, reader.sequence(), slice);
      const std::vector<const Column*> columns = ReadColumns(batch, sort_.inputs_);
      if (splitters == nullptr) {
        sort_.AddToClusters(store, lane, columns, *slice.rows, pile.depth + 1, slice.sequence);
      } else {
        splitters->Classify(sort_.order_.KeysIn(batch.columns), rows, ranges);
        store.Add(lane, columns, *slice.rows, ranges.data(), slice.sequence);
      }
    }
  }

  void NoteMemory(size_t of_split, size_t of_piles) const {
    sort_.usage_.NoteMemory(sort_.stored_bytes_ + of_split * sort_.streams_ + of_piles);
  }

  Sort& sort_;
  unsigned number_;
  unsigned lanes_;
  std::deque<Pile> waiting_;
  std::vector<SortedPile> sorted_;
  size_t ready_ = 0;
  size_t current_ = 0;
  size_t place_ = 0;
  std::span<const uint32_t> given_;
  Selection selection_;
  std::optional<RowStore::Reader> in_order_;  // of the first waiting pile
  OwnedBatch read_;
  uint64_t sequence_ = 0;
};

StreamPtr Sort::Open() { return std::make_unique<SortStream>(*this, streams_++); }

}  // namespace

OperatorPtr MakeSort(const EngineContext& context, OperatorUsage& usage, OperatorPtr input,
                     SortSpec spec) {
  return std::make_unique<Sort>(context, usage, std::move(input), std::move(spec));
}

}  // namespace columnar
