#pragma once

#include <memory>
#include <vector>

#include "engine/operator.h"
#include "engine/rows/packed_rows.h"

namespace columnar {

// Rows in numbered partitions. All lanes write, and then any may read. What exceeds the store's
// memory goes to temporary files.
class RowStore {
 public:
  class Reader;
  struct Shape {
    unsigned partitions = 1;
    size_t memory_bytes = 0;  // for all its lanes
    unsigned lanes = 1;
    unsigned first_lane = 0;  // the team's number for its lane 0
  };

  RowStore(std::vector<ValueKind> kinds, Shape shape, SpillSpace& spill, OperatorUsage& usage);
  ~RowStore();

  // A power of two, for about so many bytes. Each lane needs some memory for each partition.
  static unsigned PartitionsFor(double bytes, size_t wanted_bytes, size_t lane_memory_bytes);

  // `partition_of` has a number for each place in `rows`, and is ignored if there is one partition.
  void Add(unsigned lane, KeyColumns columns, Rows rows, const uint8_t* partition_of,
           uint64_t sequence);
  // The same by hashes, of which each depth of splitting uses other bits.
  void AddByHash(unsigned lane, KeyColumns columns, Rows rows, const uint64_t* hashes,
                 unsigned depth, uint64_t sequence);

  const std::vector<ValueKind>& kinds() const { return format_.kinds(); }
  unsigned partitions() const { return shape_.partitions; }
  uint64_t RowsIn(unsigned partition) const;
  // About what its rows take as columns.
  uint64_t BytesIn(unsigned partition) const;
  uint64_t rows() const;
  uint64_t bytes() const;
  size_t MemoryBytes() const;

  // Makes `columns` hold a whole partition, in the order of its slices.
  void Load(unsigned partition, std::vector<Column>& columns) const;

 private:
  class Lane;

  RowFormat format_;
  Shape shape_;
  std::vector<std::unique_ptr<Lane>> lanes_;
};

class RowStore::Reader {
 public:
  // Several readers can take a share each of one partition.
  Reader(const RowStore& store, unsigned partition, unsigned share = 0, unsigned shares = 1);

  // Replaces the rows of `columns`, which may be the first few, and returns how many there are; 0
  // at the end.
  uint32_t Read(std::span<Column> columns);
  // The same, but adds to those from `first_kept` on.
  uint32_t ReadAndKeep(std::span<Column> columns, size_t first_kept);
  // Of the first rows that were last read.
  uint64_t sequence() const { return sequence_; }

 private:
  friend class RowStore;
  // Parcels that lie together, in memory or else in their lane's file. There is one for each
  // partition each time that a lane spills, so they are small.
  struct [[gnu::packed]] Stretch {
    union {
      const char* memory;
      uint64_t offset;
    };
    uint32_t size;
    bool is_in_file;
  };
  struct Cursor {
    const Buffer<Stretch>* stretches = nullptr;
    int descriptor = -1;
    size_t next = 0;
    std::string_view rest;
    Buffer<char> loaded;
  };

  bool Fill(Cursor& cursor) const;
  Cursor* Earliest();

  const RowStore& store_;
  unsigned shares_;
  std::vector<Cursor> cursors_;
  uint64_t sequence_ = 0;
};

}  // namespace columnar
