#include "engine/join/partitioned_join.h"

#include "engine/hash/key_hash.h"

namespace columnar {
namespace {

class PartitionedJoinStream final : public Stream {
 public:
  PartitionedJoinStream(const EngineContext& context, OperatorUsage& usage, const JoinSpec& spec,
                        const std::vector<ValueKind>& kinds, JoinPartitions& partitions,
                        unsigned lane)
      : context_(context),
        usage_(usage),
        spec_(spec),
        partitions_(partitions),
        lane_(lane),
        table_(partitions.build->kinds(), spec.keys),
        prober_(spec, kinds, partitions.probe->kinds().size()) {
    batch_.columns.resize(partitions.probe->kinds().size());
  }

  bool Next(Slice& slice) override {
    while (!prober_.Next(slice)) {
      if (probe_reader_) {
        ProbeNextBatch();
      } else if (build_reader_ || TakePair()) {
        LoadTable();
      } else {
        return false;
      }
    }
    return true;
  }

 private:
  struct Pair {
    std::shared_ptr<RowStore> build;
    std::shared_ptr<RowStore> probe;
    unsigned partition = 0;
    unsigned depth = 0;
    bool may_split = true;
  };

  bool GivesNothing(const Pair& pair) const {
    const bool needs_match =
        !spec_.keeps_probe_rows && spec_.output != JoinSpec::Output::kUnmatchedProbeRows;
    return (pair.probe->RowsIn(pair.partition) == 0 && !spec_.keeps_build_rows) ||
           (pair.build->RowsIn(pair.partition) == 0 && needs_match);
  }

  bool TakePair() {
    while (true) {
      if (waiting_.empty()) {
        const unsigned partition = partitions_.next++;
        if (partition >= partitions_.build->partitions()) return false;
        waiting_.push_back({partitions_.build, partitions_.probe, partition});
      }
      pair_ = std::move(waiting_.back());
      waiting_.pop_back();
      if (GivesNothing(pair_)) continue;
      if (!pair_.may_split ||
          JoinTable::BytesFor(*pair_.build, pair_.partition) <= partitions_.lane_bytes)
        break;
      Split();
    }
    build_reader_.emplace(*pair_.build, pair_.partition);
    was_matched_.clear();
    return true;
  }

  void Split() {
    const size_t memory = partitions_.lane_bytes / 2 >> std::min(pair_.depth + 1, 8U);
    const unsigned count = RowStore::PartitionsFor(
        JoinTable::BytesFor(*pair_.build, pair_.partition), partitions_.lane_bytes / 2, memory);
    const auto split = [&](const RowStore& whole) {
      auto parts = std::make_shared<RowStore>(
          whole.kinds(), RowStore::Shape{count, memory, 1, lane_}, context_.spill, usage_);
      RowStore::Reader reader(whole, pair_.partition);
      OwnedBatch batch;
      batch.columns.resize(whole.kinds().size());
      while (const uint32_t rows = reader.Read(batch.columns)) {
        Slice slice;
        batch.Offer(rows, reader.sequence(), slice);
        AddByJoinKeys(*parts, 0, slice, spec_.keys, pair_.depth + 1);
      }
      return parts;
    };
    const std::shared_ptr<RowStore> build = split(*pair_.build);
    const std::shared_ptr<RowStore> probe = split(*pair_.probe);
    for (unsigned partition = 0; partition < count; ++partition) {
      // What stays together is mostly one key, and is joined a table at a time.
      const bool has_shrunk = build->RowsIn(partition) * 2 <= pair_.build->RowsIn(pair_.partition);
      waiting_.push_back({build, probe, partition, pair_.depth + 1, has_shrunk});
    }
  }

  void LoadTable() {
    const bool fits = JoinTable::BytesFor(*pair_.build, pair_.partition) <= partitions_.lane_bytes;
    table_.Clear(fits ? pair_.build->RowsIn(pair_.partition) : 0);
    is_last_table_ = table_.Fill(*build_reader_, fits ? SIZE_MAX : partitions_.lane_bytes);
    table_.Finish(spec_.keeps_build_rows);
    usage_.NoteMemory(partitions_.build->MemoryBytes() + partitions_.probe->MemoryBytes() +
                      table_.MemoryBytes() * context_.team.lanes());
    if (is_last_table_) {
      build_reader_.reset();
    } else if (was_matched_.empty()) {
      was_matched_.assign(pair_.probe->RowsIn(pair_.partition), 0);
    }
    probe_reader_.emplace(*pair_.probe, pair_.partition);
    probed_rows_ = 0;
  }

  void ProbeNextBatch() {
    const uint32_t rows = probe_reader_->Read(batch_.columns);
    if (rows == 0) {
      probe_reader_.reset();
      if (spec_.keeps_build_rows) prober_.StartUnmatched(table_);
      return;
    }
    Slice slice;
    batch_.Offer(rows, probe_reader_->sequence(), slice);
    prober_.Start(table_, slice,
                  was_matched_.empty() ? nullptr : was_matched_.data() + probed_rows_,
                  is_last_table_);
    probed_rows_ += rows;
  }

  const EngineContext& context_;
  OperatorUsage& usage_;
  const JoinSpec& spec_;
  JoinPartitions& partitions_;
  unsigned lane_;
  std::vector<Pair> waiting_;
  Pair pair_;
  std::optional<RowStore::Reader> build_reader_;
  std::optional<RowStore::Reader> probe_reader_;
  JoinTable table_;
  bool is_last_table_ = true;
  Buffer<uint8_t> was_matched_;  // for each probe row, if the pair takes several tables
  uint64_t probed_rows_ = 0;
  OwnedBatch batch_;
  Prober prober_;
};

}  // namespace

StreamPtr OpenPartitionedJoin(const EngineContext& context, OperatorUsage& usage,
                              const JoinSpec& spec, const std::vector<ValueKind>& kinds,
                              JoinPartitions& partitions, unsigned lane) {
  return std::make_unique<PartitionedJoinStream>(context, usage, spec, kinds, partitions, lane);
}

void AddByJoinKeys(RowStore& store, unsigned lane, const Slice& slice, size_t keys,
                   unsigned depth) {
  if (slice.rows->empty()) return;
  const std::vector<const Column*> columns =
      ReadColumns(*slice.batch, FirstInputs(store.kinds().size()));
  Buffer<uint64_t> hashes;
  HashKeys(KeyColumns(columns).first(keys), *slice.rows, hashes);
  store.AddByHash(lane, columns, *slice.rows, hashes.data(), depth, slice.sequence);
}

}  // namespace columnar
