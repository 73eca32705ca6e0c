#include "engine/rows/row_store.h"

#include <array>
#include <bit>

#include "base/assertion.h"
#include "base/byte_reader.h"
#include "base/cancel.h"
#include "base/error.h"
#include "engine/rows/gather.h"

namespace columnar {
namespace {

constexpr unsigned kMaxPartitions = 256;
constexpr size_t kLeastSlabBytes = size_t{32} << 10;
constexpr size_t kMostSlabBytes = size_t{4} << 20;
// Bounds a batch that is read back, and what a reader holds of a file.
constexpr size_t kMostParcelBytes = size_t{128} << 10;

}  // namespace

// Fills slabs until its memory is used up. From then on it keeps those, and writes the last one to
// a file each time that it is full.
class RowStore::Lane {
 public:
  struct Partition {
    Buffer<Reader::Stretch> stretches;
    size_t settled = 0;  // so many stretches are not in the last slab
    uint64_t rows = 0;
    uint64_t bytes = 0;
  };

  Lane(const RowStore& store, SpillSpace& spill, unsigned lane, OperatorUsage& usage)
      : packer_(store.format_),
        limit_(std::max(store.shape_.memory_bytes / store.shape_.lanes, kLeastSlabBytes)),
        writer_(spill, lane, usage.disk_bytes),
        partitions_(store.partitions()) {}

  const Partition& partition(unsigned number) const { return partitions_[number]; }
  size_t memory_bytes() const { return memory_bytes_; }
  int descriptor() const { return descriptor_; }
  Buffer<uint8_t>& numbers() { return numbers_; }

  void Add(KeyColumns columns, Rows rows, const uint8_t* partition_of, uint64_t sequence) {
    packer_.Begin(columns, rows);
    if (partitions_.size() == 1) return AddParcel(partitions_[0], rows, sequence);
    if (std::all_of(partition_of, partition_of + rows.size(),
                    [&](uint8_t number) { return number == partition_of[0]; })) {
      return AddParcel(partitions_[partition_of[0]], rows, sequence);
    }
    std::array<uint16_t, kMaxPartitions + 1> ends{};
    for (size_t i = 0; i < rows.size(); ++i) ++ends[partition_of[i] + 1];
    for (size_t number = 0; number < partitions_.size(); ++number) ends[number + 1] += ends[number];
    sorted_.resize(rows.size());
    uint16_t* sorted = sorted_.data();
    for (size_t i = 0; i < rows.size(); ++i) sorted[ends[partition_of[i]]++] = rows[i];
    for (size_t number = 0, begin = 0; number < partitions_.size(); begin = ends[number++]) {
      if (ends[number] == begin) continue;
      AddParcel(partitions_[number], {sorted + begin, sorted + ends[number]}, sequence);
    }
  }

 private:
  void AddParcel(Partition& partition, Rows rows, uint64_t sequence) {
    const size_t bytes = packer_.BytesFor(rows);
    if (rows.size() > 1 &&
        (rows.size() > kBatchRows || bytes > std::min(kMostParcelBytes, limit_ / 2))) {
      AddParcel(partition, rows.first(rows.size() / 2), sequence);
      return AddParcel(partition, rows.subspan(rows.size() / 2), sequence);
    }
    if (bytes > UINT32_MAX) throw Error(sqlstate::kProgramLimitExceeded, "row is too large");
    if (slabs_.empty() || slabs_.back().size() + bytes > slabs_.back().capacity()) MakeRoom(bytes);
    Buffer<char>& slab = slabs_.back();
    char* parcel = slab.end();
    slab.resize(slab.size() + bytes);
    packer_.Pack(rows, sequence, parcel);
    partition.stretches.push_back({{.memory = parcel}, static_cast<uint32_t>(bytes), false});
    partition.rows += rows.size();
    partition.bytes += bytes;
  }

  void MakeRoom(size_t bytes) {
    // The largest slab is the one to be written again and again, so it comes last.
    const size_t largest = std::min(limit_ - limit_ / 4, kMostSlabBytes);
    size_t size = std::min(std::max(memory_bytes_ * 3, kLeastSlabBytes), largest);
    if (size < largest && memory_bytes_ + size + largest > limit_) size = largest;
    if (!slabs_.empty() && memory_bytes_ + size > limit_) {
      SpillLastSlab();
      size = slabs_.back().capacity();
      memory_bytes_ -= size;
    } else {
      for (Partition& partition : partitions_) partition.settled = partition.stretches.size();
      slabs_.emplace_back();
    }
    ReserveLarge(slabs_.back(), std::max(size, bytes));
    memory_bytes_ += slabs_.back().capacity();
  }

  void SpillLastSlab() {
    std::vector<iovec> pieces;
    for (const Partition& partition : partitions_) {
      for (const auto& parcel : std::span(partition.stretches).subspan(partition.settled)) {
        pieces.push_back({const_cast<char*>(parcel.memory), parcel.size});
      }
    }
    SpillExtent next = writer_.Write(pieces);
    COLUMNAR_ASSERT(descriptor_ < 0 || descriptor_ == next.descriptor);
    descriptor_ = next.descriptor;
    for (Partition& partition : partitions_) {
      auto& stretches = partition.stretches;
      size_t kept = partition.settled;
      for (size_t i = partition.settled; i < stretches.size(); ++i) {
        const uint32_t size = stretches[i].size;
        if (kept > partition.settled && stretches[kept - 1].size < kMostParcelBytes &&
            size <= kMostParcelBytes) {
          stretches[kept - 1].size += size;
        } else {
          stretches[kept++] = {{.offset = next.offset}, size, true};
        }
        next.offset += size;
      }
      stretches.resize(partition.settled = kept);
    }
    slabs_.back().clear();
  }

  RowPacker packer_;
  size_t limit_;
  SpillWriter writer_;
  int descriptor_ = -1;  // of the one file that it writes
  std::vector<Partition> partitions_;
  std::vector<Buffer<char>> slabs_;
  size_t memory_bytes_ = 0;
  Selection sorted_;
  Buffer<uint8_t> numbers_;
};

RowStore::RowStore(std::vector<ValueKind> kinds, Shape shape, SpillSpace& spill,
                   OperatorUsage& usage)
    : format_(std::move(kinds)), shape_(shape) {
  COLUMNAR_ASSERT(shape.partitions >= 1 && shape.partitions <= kMaxPartitions);
  for (unsigned lane = 0; lane < shape.lanes; ++lane) {
    lanes_.push_back(std::make_unique<Lane>(*this, spill, shape.first_lane + lane, usage));
  }
}

RowStore::~RowStore() = default;

unsigned RowStore::PartitionsFor(double bytes, size_t wanted_bytes, size_t lane_memory_bytes) {
  constexpr size_t kLeastWriteBytes = 4096;
  constexpr unsigned kLeastPartitions = 8;
  const auto most = static_cast<unsigned>(std::clamp<size_t>(
      std::bit_floor(lane_memory_bytes / kLeastWriteBytes), kLeastPartitions, kMaxPartitions));
  const double wanted = bytes / static_cast<double>(wanted_bytes);
  return std::bit_ceil(static_cast<unsigned>(std::clamp<double>(wanted, kLeastPartitions, most)));
}

void RowStore::Add(unsigned lane, KeyColumns columns, Rows rows, const uint8_t* partition_of,
                   uint64_t sequence) {
  if (!rows.empty()) lanes_[lane]->Add(columns, rows, partition_of, sequence);
}

void RowStore::AddByHash(unsigned lane, KeyColumns columns, Rows rows, const uint64_t* hashes,
                         unsigned depth, uint64_t sequence) {
  COLUMNAR_ASSERT(std::has_single_bit(partitions()));
  Buffer<uint8_t>& numbers = lanes_[lane]->numbers();
  numbers.resize(rows.size());
  uint8_t* out = numbers.data();
  const uint64_t multiplier = 0x9E3779B97F4A7C15 + uint64_t{depth} * 0x4CF5AD432745937E;
  const unsigned mask = partitions() - 1;
  for (size_t i = 0; i < rows.size(); ++i) out[i] = (hashes[i] * multiplier) >> 56 & mask;
  Add(lane, columns, rows, out, sequence);
}

uint64_t RowStore::RowsIn(unsigned partition) const {
  uint64_t rows = 0;
  for (const auto& lane : lanes_) rows += lane->partition(partition).rows;
  return rows;
}

uint64_t RowStore::BytesIn(unsigned partition) const {
  // Packing saves about so much of a number, and of a string's offset.
  constexpr uint64_t kSavedBytes = 5;
  uint64_t bytes = RowsIn(partition) * kinds().size() * kSavedBytes;
  for (const auto& lane : lanes_) bytes += lane->partition(partition).bytes;
  return bytes;
}

uint64_t RowStore::rows() const {
  uint64_t rows = 0;
  for (unsigned number = 0; number < partitions(); ++number) rows += RowsIn(number);
  return rows;
}

uint64_t RowStore::bytes() const {
  uint64_t bytes = 0;
  for (unsigned number = 0; number < partitions(); ++number) bytes += BytesIn(number);
  return bytes;
}

size_t RowStore::MemoryBytes() const {
  size_t bytes = 0;
  for (const auto& lane : lanes_) bytes += lane->memory_bytes();
  return bytes;
}

void RowStore::Load(unsigned partition, std::vector<Column>& columns) const {
  ResetColumns(kinds(), columns);
  const uint64_t rows = RowsIn(partition);
  for (Column& column : columns) {
    if (IsFloat(column.kind)) ReserveLarge(column.floats, rows);
    if (column.kind == ValueKind::kInteger) ReserveLarge(column.integers, rows);
  }
  Reader reader(*this, partition);
  while (reader.ReadAndKeep(columns, 0) > 0) {
  }
}

RowStore::Reader::Reader(const RowStore& store, unsigned partition, unsigned share, unsigned shares)
    : store_(store), shares_(shares), cursors_(store.lanes_.size()) {
  for (size_t lane = 0; lane < cursors_.size(); ++lane) {
    cursors_[lane].stretches = &store.lanes_[lane]->partition(partition).stretches;
    cursors_[lane].descriptor = store.lanes_[lane]->descriptor();
    cursors_[lane].next = share;
  }
}

bool RowStore::Reader::Fill(Cursor& cursor) const {
  if (!cursor.rest.empty()) return true;
  if (cursor.next >= cursor.stretches->size()) return false;
  const Stretch& stretch = (*cursor.stretches)[cursor.next];
  cursor.next += shares_;
  if (stretch.is_in_file)
    SpillExtent{cursor.descriptor, stretch.offset, stretch.size}.Read(cursor.loaded);
  cursor.rest = {stretch.is_in_file ? cursor.loaded.data() : stretch.memory, stretch.size};
  return true;
}

RowStore::Reader::Cursor* RowStore::Reader::Earliest() {
  Cursor* earliest = nullptr;
  uint64_t least = 0;
  for (Cursor& cursor : cursors_) {
    if (!Fill(cursor)) continue;
    const uint64_t sequence = LoadUnaligned<ParcelHeader>(cursor.rest.data()).sequence;
    if (earliest != nullptr && sequence >= least) continue;
    earliest = &cursor;
    least = sequence;
  }
  return earliest;
}

uint32_t RowStore::Reader::Read(std::span<Column> columns) {
  return ReadAndKeep(columns, columns.size());
}

uint32_t RowStore::Reader::ReadAndKeep(std::span<Column> columns, size_t first_kept) {
  CheckForCancel();
  Team::ServeHelpers();
  for (size_t i = 0; i < first_kept; ++i) columns[i].Reset(store_.kinds()[i]);
  const size_t most_bytes =
      std::min(store_.shape_.memory_bytes / store_.shape_.lanes / 4, 2 * kMostParcelBytes);
  uint32_t rows = 0;
  size_t bytes = 0;
  while (Cursor* cursor = Earliest()) {
    const auto header = LoadUnaligned<ParcelHeader>(cursor->rest.data());
    CheckIntact(header.bytes >= sizeof header && header.bytes <= cursor->rest.size(),
                "A temporary file has changed.");
    if (rows > 0 && (rows + header.rows > kBatchRows || bytes + header.bytes > most_bytes)) break;
    if (rows == 0) sequence_ = header.sequence;
    store_.format_.Unpack(cursor->rest.data(), columns);
    cursor->rest.remove_prefix(header.bytes);
    rows += header.rows;
    bytes += header.bytes;
  }
  return rows;
}

}  // namespace columnar
