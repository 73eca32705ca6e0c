#pragma once

// Lists of records that may outgrow memory, for aggregates that keep every value.

#include <vector>

#include "engine/aggregates/aggregate_function.h"

namespace columnar {

// Keeps pieces of lists in memory while it has room, and then in a file. One lane writes. Others
// may read once it has stopped.
class PieceStore {
 public:
  struct Piece {
    const PieceStore* store;
    uint32_t slab;
    uint32_t offset;
    uint64_t size;

    // The result may lie in `scratch`, and lasts until the store's next Add.
    std::string_view Read(Buffer<char>& scratch) const;
  };

  explicit PieceStore(const ValueSpace& space);

  Piece Add(std::string_view bytes);
  size_t MemoryBytes() const { return memory_bytes_; }

 private:
  struct Slab {
    Buffer<char> bytes;  // empty once it is in the file
    SpillExtent extent;
  };

  size_t limit_;
  SpillWriter writer_;
  std::vector<Slab> slabs_;
  size_t memory_bytes_ = 0;
};

// No record is divided between pieces.
struct ValueList {
  static constexpr size_t kPieceBytes = 4096;

  uint64_t count = 0;
  Buffer<char> open;
  Buffer<PieceStore::Piece> pieces;

  // Call it after adding records to `open`.
  void SealIfFull(PieceStore& store) {
    if (open.size() < kPieceBytes) return;
    pieces.push_back(store.Add({open.data(), open.size()}));
    open.clear();
  }
  size_t HeapBytes() const {
    return open.capacity() + pieces.capacity() * sizeof(PieceStore::Piece);
  }

  template <typename Visit>
  void ForEachPiece(Visit&& visit) const {
    Buffer<char> scratch;
    for (const PieceStore::Piece& piece : pieces) visit(piece.Read(scratch));
    visit(std::string_view(open.data(), open.size()));
  }
};

}  // namespace columnar
