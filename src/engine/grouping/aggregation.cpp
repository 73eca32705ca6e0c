#include "engine/grouping/aggregation.h"

#include "vector/column_access.h"

namespace columnar {
namespace {

// A table of this size stays in a core's own cache.
constexpr size_t kCachedTableBytes = size_t{1} << 20;
// With less than this, the slots for one batch would fill it.
constexpr size_t kLeastTableBytes = size_t{384} << 10;
constexpr size_t kLeastStepRows = 256;
// Columns' bytes must stay under 4 GB.
constexpr size_t kLargestTableBytes = size_t{1} << 30;

}  // namespace

struct Aggregation::Lane {
  std::unique_ptr<GroupStates> states;
  Selection passed;
  Buffer<GroupRun> runs;
  size_t peak_bytes = 0;
  size_t step_rows = 0;  // added between looks at its memory
};

class Aggregation::GroupStream final : public Stream, private LazyBatch {
 public:
  GroupStream(Aggregation& owner, unsigned lane)
      : LazyBatch(owner.kinds().size()), owner_(owner), lane_(lane) {}

  bool Next(Slice& slice) override {
    if (owner_.whole_ != nullptr) {
      // Accumulators are for one thread, so the first stream to ask gets all the groups.
      if (states_ == nullptr && owner_.next_++ > 0) return false;
      first_ = std::exchange(states_, owner_.whole_) == nullptr ? 0 : first_ + kBatchRows;
      if (first_ >= states_->size()) return false;
    } else {
      first_ += kBatchRows;
      while (states_ == nullptr || first_ >= states_->size()) {
        if (!MergeNextPartition()) return false;
      }
    }
    StartBatch(std::min(kBatchRows, states_->size() - first_));
    SelectAll(rows(), selection_);
    slice = {this, &selection_, sequence_ + first_, {}};
    return true;
  }

 private:
  struct Waiting {
    std::shared_ptr<RowStore> store;
    unsigned partition;
    unsigned depth;
  };

  const Column& Make(InputId input, Column& own) override {
    states_->Finish(input, first_, rows(), own);
    return own;
  }

  bool MergeNextPartition() {
    constexpr unsigned kDeepest = 8;
    if (waiting_.empty()) {
      const unsigned partition = owner_.next_++;
      if (partition >= owner_.partitions_->partitions()) return false;
      waiting_.push_back({owner_.partitions_, partition, 0});
    }
    const Waiting next = std::move(waiting_.back());
    waiting_.pop_back();
    sequence_ = uint64_t{next.partition} << 32;
    if (!own_) own_.emplace(owner_.layout_, owner_.SpaceOf(lane_, owner_.lane_bytes_ / 4));
    states_ = &*own_;
    states_->Clear();
    first_ = 0;
    columns_.resize(next.store->kinds().size());
    const size_t limit = std::max(owner_.lane_bytes_ * 2 / 3, kLeastTableBytes);
    std::shared_ptr<RowStore> parts;
    RowStore::Reader reader(*next.store, next.partition);
    while (const uint32_t count = reader.Read(columns_)) {
      states_->Merge(columns_, count);
      if (states_->MemoryBytes() - states_->table().SpareBytes() <= limit || states_->size() == 1 ||
          next.depth == kDeepest)
        continue;
      if (!parts) {
        const size_t memory = owner_.lane_bytes_ / 4 >> next.depth;
        const unsigned wanted =
            RowStore::PartitionsFor(next.store->BytesIn(next.partition), limit / 4, memory);
        parts = std::make_shared<RowStore>(next.store->kinds(),
                                           RowStore::Shape{wanted, memory, 1, lane_},
                                           owner_.context_.spill, owner_.usage_);
      }
      states_->MoveTo(*parts, 0, next.depth + 1);
    }
    if (!parts) return true;
    states_->MoveTo(*parts, 0, next.depth + 1);
    for (unsigned i = 0; i < parts->partitions(); ++i)
      waiting_.push_back({parts, i, next.depth + 1});
    return true;
  }

  Aggregation& owner_;
  unsigned lane_;
  std::vector<Waiting> waiting_;
  std::optional<GroupStates> own_;
  GroupStates* states_ = nullptr;
  std::vector<Column> columns_;
  GroupId first_ = 0;
  uint64_t sequence_ = 0;
  Selection selection_;
};

Aggregation::Aggregation(const EngineContext& context, OperatorUsage& usage, GroupLayout layout,
                         Shape shape)
    : Operator(layout.ResultKinds()),
      context_(context),
      usage_(usage),
      layout_(std::move(layout)),
      expected_groups_(shape.expected_groups),
      value_keepers_(std::ranges::count(layout_.functions, true, &AggregateFunction::keeps_values)),
      lane_bytes_(std::min(shape.memory_bytes / context.team.lanes() / (value_keepers_ > 0 ? 5 : 2),
                           kLargestTableBytes)),
      lanes_(context.team.lanes()) {}

Aggregation::~Aggregation() = default;

ValueSpace Aggregation::SpaceOf(unsigned lane, size_t bytes) const {
  return {context_.spill, usage_, lane, bytes / std::max<size_t>(value_keepers_, 1)};
}

void KeepTrue(const Column& booleans, Selection& rows) {
  KeepValues<int64_t>(booleans, rows, [](int64_t value) { return value != 0; });
}

void Aggregation::Add(unsigned lane, const Slice& slice, std::span<const InputId> keys,
                      std::span<const Feed> feeds) {
  Lane& own = lanes_[lane];
  if (!own.states) {
    constexpr size_t kAmpleRowBytes = 1024;
    own.states = std::make_unique<GroupStates>(layout_, SpaceOf(lane, lane_bytes_ * 5 / 2));
    own.step_rows = std::max(lane_bytes_ / kAmpleRowBytes, kLeastStepRows);
  }
  double most_groups = 1;
  for (const InputId key : keys) most_groups *= slice.Read(key).entries();
  const bool has_few_groups = most_groups <= static_cast<double>(own.step_rows);
  for (Rows rest = *slice.rows; !rest.empty();) {
    const Rows rows = has_few_groups ? rest : rest.first(std::min(rest.size(), own.step_rows));
    rest = rest.subspan(rows.size());
    GroupStates& states = *own.states;
    const size_t before = states.MemoryBytes();
    AddRows(own, slice, rows, keys, feeds);
    const size_t bytes = states.MemoryBytes();
    own.peak_bytes = std::max(own.peak_bytes, bytes + states.KeptBytes());
    // The next rows may add as much as these did, and must fit too.
    const size_t limit = std::max(lane_bytes_, kLeastTableBytes);
    const size_t row_bytes = (bytes - std::min(before, bytes)) / rows.size() + 1;
    own.step_rows = std::clamp<size_t>(limit / 4 / row_bytes, kLeastStepRows, own.step_rows * 4);
    own.step_rows = std::min<size_t>(own.step_rows, kMaxBatchRows);
    const size_t next_rows = std::min(own.step_rows, slice.rows->size());
    const bool is_full =
        bytes + next_rows * row_bytes + states.table().SlotBytesFor(next_rows / 4) > limit;
    if (states.size() > 1 && (is_full || IsOfNoUse(states)))
      states.MoveTo(Partitions(states), lane, 0);
  }
}

void Aggregation::AddRows(Lane& own, const Slice& slice, Rows rows, std::span<const InputId> keys,
                          std::span<const Feed> feeds) {
  GroupStates& states = *own.states;
  const bool lacks_only_deleted = rows.size() + slice.deleted.size() == slice.batch->rows();
  GroupedRows grouped = states.Group(ReadColumns(*slice.batch, keys), rows,
                                     lacks_only_deleted ? slice.deleted : Rows());
  grouped.sequence = slice.sequence;
  for (const Feed& feed : feeds) {
    if (!feed.filter) {
      states.accumulator(feed.function).Add(*slice.batch, feed.arguments, grouped);
      continue;
    }
    Assign(grouped.rows, own.passed);
    KeepTrue(slice.Read(*feed.filter), own.passed);
    if (own.passed.empty()) continue;
    states.accumulator(feed.function)
        .Add(*slice.batch, feed.arguments, grouped.Narrow(own.passed, own.runs));
  }
}

bool Aggregation::IsOfNoUse(const GroupStates& states) const {
  // Past this a table misses every cache, and partitions are quicker.
  constexpr size_t kLargestUsefulBytes = size_t{24} << 20;
  const size_t bytes = states.MemoryBytes();
  if (bytes <= 2 * kCachedTableBytes) return false;
  // If keys come at random, about one lookup in (4 * all keys / size) has found an old group. Keys
  // that come in bursts, as the ids of traces do, find none.
  const auto finds = static_cast<double>(states.table().old_finds() + 1);
  const double bytes_of_all =
      static_cast<double>(bytes) * static_cast<double>(states.table().lookups()) / (4 * finds);
  const size_t most =
      value_keepers_ > 0 ? lane_bytes_ * 4 : std::min(lane_bytes_, kLargestUsefulBytes);
  return bytes_of_all > static_cast<double>(most) && states.size() > kBatchRows;
}

RowStore& Aggregation::Partitions(const GroupStates& sample) {
  const std::lock_guard lock(mutex_);
  if (!partitions_) {
    const double group_bytes =
        static_cast<double>(sample.MemoryBytes()) / std::max(sample.size(), 1U);
    const double bytes = group_bytes * std::max<double>(expected_groups_, sample.size());
    const unsigned lanes = context_.team.lanes();
    const unsigned count =
        RowStore::PartitionsFor(std::max<double>(bytes, 4.0 * lanes * kCachedTableBytes),
                                std::min(kCachedTableBytes, lane_bytes_ / 3), lane_bytes_);
    partitions_ = std::make_shared<RowStore>(layout_.PartialKinds(),
                                             RowStore::Shape{count, lane_bytes_ * lanes, lanes},
                                             context_.spill, usage_);
  }
  return *partitions_;
}

void Aggregation::Prepare() {
  std::vector<unsigned> filled;
  size_t bytes = 0;
  for (unsigned lane = 0; lane < lanes_.size(); ++lane) {
    if (!lanes_[lane].states) continue;
    filled.push_back(lane);
    bytes += lanes_[lane].states->MemoryBytes() + lanes_[lane].states->KeptBytes();
  }
  if (filled.empty()) {
    lanes_[0].states = std::make_unique<GroupStates>(layout_, SpaceOf(0, lane_bytes_));
    const uint16_t no_row = 0;
    if (layout_.key_kinds.empty()) lanes_[0].states->Group({}, {&no_row, 1});
    filled.push_back(0);
  }
  if (!partitions_ && (filled.size() == 1 || layout_.key_kinds.empty() ||
                       bytes <= std::min(kCachedTableBytes, lane_bytes_))) {
    whole_ = lanes_[filled[0]].states.get();
    for (const unsigned lane : std::span(filled).subspan(1)) lanes_[lane].states->MoveTo(*whole_);
    return;
  }
  if (!partitions_)
    expected_groups_ = static_cast<double>(filled.size()) * lanes_[filled[0]].states->size();
  RowStore& store = Partitions(*lanes_[filled[0]].states);
  context_.team.ForEach(filled.size(), [&](unsigned /*lane*/, size_t index) {
    std::unique_ptr<GroupStates>& states = lanes_[filled[index]].states;
    states->MoveTo(store, filled[index], 0);
    if (value_keepers_ == 0) states.reset();
  });
  width_ = filled.size() > 1 ? context_.team.lanes() : context_.LanesFor(store.rows());
}

size_t Aggregation::PeakBytes() const {
  size_t bytes = partitions_ ? partitions_->MemoryBytes() : 0;
  for (const Lane& lane : lanes_) bytes += lane.peak_bytes;
  return bytes;
}

StreamPtr Aggregation::Open() { return std::make_unique<GroupStream>(*this, streams_++); }

}  // namespace columnar
