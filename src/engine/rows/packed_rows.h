#pragma once

// Rows as bytes, in memory or in a temporary file. A "parcel" holds some rows of one batch, column
// after column, with integers cut to the bytes in which they differ.

#include <memory>
#include <span>
#include <vector>

#include "engine/rows/string_pool.h"
#include "vector/key_combiner.h"

namespace columnar {

struct ParcelHeader {
  uint64_t sequence;  // of the slice
  uint32_t rows;
  uint32_t bytes;  // with the header
};

// What the parcels of one store have in common. Nothing is unpacked until every lane has packed.
class RowFormat {
 public:
  explicit RowFormat(std::vector<ValueKind> kinds);

  const std::vector<ValueKind>& kinds() const { return kinds_; }
  StringPool& pool(size_t column) const { return *pools_[column]; }

  // Adds a parcel's rows to `columns`, which ResetColumns began. There may be fewer than it has.
  void Unpack(const char* parcel, std::span<Column> columns) const;

 private:
  std::vector<ValueKind> kinds_;
  std::vector<std::unique_ptr<StringPool>> pools_;
};

class RowPacker {
 public:
  explicit RowPacker(const RowFormat& format) : format_(format), plans_(format.kinds().size()) {}

  // Looks at a batch, any of whose `rows` can then be packed.
  void Begin(KeyColumns columns, Rows rows);
  // `rows` need not be ascending for these two.
  size_t BytesFor(Rows rows) const;
  // Writes BytesFor(rows) bytes, and into a Buffer's slack after them.
  void Pack(Rows rows, uint64_t sequence, char* out) const;

 private:
  struct Plan {
    const Column* column = nullptr;
    // Each row has a number: its value, a float's bits, a pool's code or a string's length.
    const int64_t* numbers = nullptr;
    Buffer<int64_t> scratch;
    int64_t base = 0;
    uint8_t width = 0;
    bool has_nulls = false;
    bool is_coded = false;
    bool has_strings = false;
  };

  void FindNumbers(size_t index, Rows rows, Plan& plan);

  const RowFormat& format_;
  std::vector<Plan> plans_;
  Buffer<uint32_t> codes_;
};

}  // namespace columnar
