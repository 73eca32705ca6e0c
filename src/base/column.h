#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace columnar {

// Given at insert, in order of arrival; never changes and is never given again.
using RowId = uint64_t;

// How a column's values are held. The numbers are stored.
enum class ValueKind : uint8_t {
  kInteger = 0,  // every other pass-by-value type, sign-extended
  kFloat32 = 1,  // widened to double in memory
  kFloat64 = 2,
  kBytes = 3,  // pass-by-reference types, without a varlena header
  kJsonb = 4,  // PostgreSQL's binary jsonb, without a varlena header
};

inline bool IsFloat(ValueKind kind) {
  return kind == ValueKind::kFloat32 || kind == ValueKind::kFloat64;
}
inline bool IsBytes(ValueKind kind) { return kind >= ValueKind::kBytes; }

// Some rows of one column, decoded. The values are "entries": a flat column has one for each row,
// and a dictionary column has `codes` that name them. A NULL row has a valid but meaningless entry.
struct Column {
  ValueKind kind = ValueKind::kInteger;
  uint32_t rows = 0;
  Buffer<uint8_t> nulls;   // empty if no row is NULL, otherwise 0 or 1 for each row
  Buffer<uint16_t> codes;  // empty if flat

  Buffer<int64_t> integers;
  Buffer<double> floats;
  Buffer<uint32_t> offsets;  // entry i is bytes[offsets[i], offsets[i + 1]); empty if no entries
  Buffer<char> bytes;

  bool IsDictionary() const { return !codes.empty(); }
  bool IsNull(uint32_t row) const { return !nulls.empty() && nulls[row] != 0; }
  uint32_t EntryOf(uint32_t row) const { return codes.empty() ? row : codes[row]; }
  uint32_t entries() const {
    if (IsBytes(kind)) return offsets.empty() ? 0 : offsets.size() - 1;
    return IsFloat(kind) ? floats.size() : integers.size();
  }
  std::string_view BytesOfEntry(uint32_t entry) const {
    return {bytes.data() + offsets[entry], offsets[entry + 1] - offsets[entry]};
  }

  int64_t IntegerAt(uint32_t row) const { return integers[EntryOf(row)]; }
  double FloatAt(uint32_t row) const { return floats[EntryOf(row)]; }
  std::string_view BytesAt(uint32_t row) const { return BytesOfEntry(EntryOf(row)); }
  // The size of a row's value, as it counts towards the size of a block.
  size_t ValueBytes(uint32_t row) const {
    if (!IsBytes(kind)) return sizeof(int64_t);
    return IsNull(row) ? 0 : BytesAt(row).size();
  }

  // Empties the column and keeps its memory.
  void Reset(ValueKind new_kind);
  size_t MemoryBytes() const;

  // These build a flat column, whose bytes the caller keeps under 4 GB.
  void AppendInteger(int64_t value) {
    integers.push_back(value);
    CountPresentRow();
  }
  void AppendFloat(double value) {
    floats.push_back(value);
    CountPresentRow();
  }
  void AppendBytes(std::string_view value) {
    if (offsets.empty()) offsets.push_back(0);
    bytes.append(value.data(), value.size());
    offsets.push_back(bytes.size());
    CountPresentRow();
  }
  void AppendNull();
  void AppendFrom(const Column& source, uint32_t row);

 private:
  void CountPresentRow() {
    if (!nulls.empty()) nulls.push_back(0);
    ++rows;
  }
};

// Some rows of a table. Column i is attribute i + 1.
struct RowBatch {
  Buffer<RowId> ids;
  std::vector<Column> columns;

  uint32_t rows() const { return ids.size(); }
  size_t MemoryBytes() const;
};

}  // namespace columnar
