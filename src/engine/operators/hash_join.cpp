#include "engine/operators/hash_join.h"

#include "engine/hash/key_filter.h"
#include "engine/join/partitioned_join.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

// Columns' bytes must stay under 4 GB, and one thread fills the table.
constexpr size_t kLargestSharedTableBytes = size_t{256} << 20;
constexpr size_t kBestPartitionBytes = size_t{1} << 20;

std::vector<ValueKind> JoinedKinds(const Operator& probe, const Operator& build, size_t keys) {
  std::vector<ValueKind> kinds = probe.kinds();
  kinds.insert(kinds.end(), build.kinds().begin() + static_cast<ptrdiff_t>(keys),
               build.kinds().end());
  return kinds;
}

class HashJoin final : public Operator {
 public:
  HashJoin(const EngineContext& context, OperatorUsage& usage, OperatorPtr probe, OperatorPtr build,
           JoinSpec spec)
      : Operator(JoinedKinds(*probe, *build, spec.keys)),
        context_(context),
        usage_(usage),
        spec_(std::move(spec)),
        probe_(std::move(probe)),
        build_(std::move(build)),
        probe_columns_(probe_->kinds().size()) {}

  void Restrict(std::span<const InputId> keys, const KeyFilter& filter) override {
    // A probe row that is left out could leave a build row unmatched, whose NULLs match nothing
    // either.
    if (std::ranges::all_of(keys, [&](InputId key) { return key < probe_columns_; }))
      probe_->Restrict(keys, filter);
  }

  void Prepare() override {
    const unsigned lanes = context_.team.lanes();
    const size_t memory = context_.hash_bytes / 3;
    const bool is_small = spec_.expected_build_bytes * 64 < kBestPartitionBytes;
    const size_t best = std::min(memory / lanes / 4, kBestPartitionBytes);
    const RowStore::Shape shape = {
        RowStore::PartitionsFor(is_small ? 0 : spec_.expected_build_bytes * 2, best,
                                memory / lanes),
        memory, lanes};
    partitions_.build = Store(*build_, shape, !spec_.keeps_build_rows);
    build_.reset();
    const RowStore& build = *partitions_.build;
    is_empty_ = build.rows() == 0 && needs_match();
    if (is_empty_) return;
    uint64_t table_bytes = 0;
    for (unsigned i = 0; i < build.partitions(); ++i) table_bytes += JoinTable::BytesFor(build, i);
    if (needs_match()) RestrictProbeSide();
    if (table_bytes <=
            std::min(context_.hash_bytes - memory - FilterBytes(), kLargestSharedTableBytes) &&
        !GainsByPartitions(table_bytes, memory / 2)) {
      BuildSharedTable();
      return probe_->Prepare();
    }
    partitions_.probe = Store(*probe_, {shape.partitions, memory / 2, lanes}, needs_match());
    probe_.reset();
    filter_.reset();
    partitions_.lane_bytes = std::min(memory * 3 / 4 / lanes, kLargestSharedTableBytes);
  }

  unsigned Width() const override {
    if (is_empty_) return 1;
    return table_ ? probe_->Width()
                  : context_.LanesFor(partitions_.build->rows() + partitions_.probe->rows());
  }

  StreamPtr Open() override {
    if (table_ || is_empty_) return std::make_unique<SharedTableStream>(*this);
    return OpenPartitionedJoin(context_, usage_, spec_, kinds(), partitions_, streams_++);
  }

 private:
  class SharedTableStream final : public Stream {
   public:
    explicit SharedTableStream(HashJoin& join)
        : join_(join),
          input_(join.is_empty_ ? nullptr : join.probe_->Open()),
          prober_(join.spec_, join.kinds(), join.probe_columns_),
          has_ended_(join.is_empty_) {}

    bool Next(Slice& slice) override {
      if (!std::exchange(has_begun_, true)) ++join_.probing_;
      while (!prober_.Next(slice)) {
        if (has_ended_) return false;
        Slice probe;
        has_ended_ = !input_->Next(probe);
        if (!has_ended_) {
          prober_.Start(*join_.table_, probe);
        } else if (--join_.probing_ == 0 && join_.spec_.keeps_build_rows &&
                   !join_.has_given_unmatched_.exchange(true)) {
          // A stream that has yet to begin will get no probe row.
          prober_.StartUnmatched(*join_.table_);
        }
      }
      return true;
    }

   private:
    HashJoin& join_;
    StreamPtr input_;
    Prober prober_;
    bool has_begun_ = false;
    bool has_ended_;
  };

  bool needs_match() const {
    return !spec_.keeps_probe_rows && spec_.output != JoinSpec::Output::kUnmatchedProbeRows;
  }
  // One thread fills a shared table, and a large one misses the cache. Partitions cost a copy of
  // the probe side, which should then be neither much larger nor mostly in a file.
  bool GainsByPartitions(uint64_t table_bytes, size_t probe_memory_bytes) const {
    constexpr uint64_t kLargeTableBytes = uint64_t{16} << 20;
    return table_bytes > kLargeTableBytes && context_.team.lanes() > 1 &&
           spec_.expected_probe_bytes <
               static_cast<double>(std::min<uint64_t>(2 * table_bytes, 4 * probe_memory_bytes));
  }
  size_t FilterBytes() const { return filter_ ? filter_->MemoryBytes() : 0; }

  std::shared_ptr<RowStore> Store(Operator& side, RowStore::Shape shape, bool drops_nulls) {
    auto store = std::make_shared<RowStore>(side.kinds(), shape, context_.spill, usage_);
    Drain(context_, side, [&](unsigned lane, Slice& slice) {
      for (InputId key = 0; drops_nulls && key < spec_.keys && !slice.rows->empty(); ++key) {
        DropNulls(slice.Read(key), *slice.rows);
      }
      AddByJoinKeys(*store, lane, slice, spec_.keys, 0);
    });
    return store;
  }

  void RestrictProbeSide() {
    // Filling it is the work of one thread, and a large side seldom rejects much.
    constexpr uint64_t kMostKeys = uint64_t{1} << 19;
    const RowStore& build = *partitions_.build;
    if (spec_.keys == 0 || build.rows() > kMostKeys) return;
    filter_.emplace(spec_.keys, build.rows(), context_.hash_bytes / 8);
    OwnedBatch batch;
    batch.columns.resize(spec_.keys);
    const std::vector<InputId> keys = FirstInputs(spec_.keys);
    for (unsigned partition = 0; partition < build.partitions(); ++partition) {
      RowStore::Reader reader(build, partition);
      while (const uint32_t rows = reader.Read(batch.columns)) {
        Slice slice;
        batch.Offer(rows, 0, slice);
        filter_->Add(ReadColumns(batch, keys), *slice.rows);
      }
    }
    filter_->Finish();
    probe_->Restrict(keys, *filter_);
  }

  void BuildSharedTable() {
    const RowStore& build = *partitions_.build;
    table_.emplace(build.kinds(), spec_.keys);
    table_->Clear(build.rows());
    for (unsigned partition = 0; partition < build.partitions(); ++partition) {
      RowStore::Reader reader(build, partition);
      table_->Fill(reader, SIZE_MAX);
    }
    table_->Finish(spec_.keeps_build_rows);
    usage_.NoteMemory(build.MemoryBytes() + table_->MemoryBytes() + FilterBytes());
    partitions_.build.reset();
  }

  const EngineContext& context_;
  OperatorUsage& usage_;
  JoinSpec spec_;
  std::optional<KeyFilter> filter_;
  OperatorPtr probe_;
  OperatorPtr build_;
  size_t probe_columns_;
  bool is_empty_ = false;
  JoinPartitions partitions_;
  unsigned streams_ = 0;
  std::optional<JoinTable> table_;
  std::atomic<unsigned> probing_ = 0;
  std::atomic<bool> has_given_unmatched_ = false;
};

}  // namespace

OperatorPtr MakeHashJoin(const EngineContext& context, OperatorUsage& usage, OperatorPtr probe,
                         OperatorPtr build, JoinSpec spec) {
  return std::make_unique<HashJoin>(context, usage, std::move(probe), std::move(build),
                                    std::move(spec));
}

}  // namespace columnar
