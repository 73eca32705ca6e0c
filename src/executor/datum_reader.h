#pragma once

#include <algorithm>
#include <cstring>

#include "table/column_type.h"

namespace columnar {

// Gives a column's values as Datums, without allocating for each.
class DatumReader {
 public:
  explicit DatumReader(ColumnType type) : type_(type) {}

  void Bind(const Column& column) { column_ = &column; }

  // A pass-by-reference value lasts until the next call.
  Datum Read(uint32_t row, bool* is_null) {
    *is_null = column_->IsNull(row);
    if (*is_null) return 0;
    const uint32_t entry = column_->EntryOf(row);
    if (!IsBytes(type_.kind)) return EntryToDatum(*column_, type_, entry);
    const std::string_view bytes = column_->BytesOfEntry(entry);
    const size_t header = type_.length == -1 ? VARHDRSZ : 0;
    // The extra byte ends a cstring.
    value_.resize(std::max<ptrdiff_t>(header + bytes.size() + 1, type_.length));
    if (header != 0) SET_VARSIZE(value_.data(), header + bytes.size());
    *std::copy(bytes.begin(), bytes.end(), value_.data() + header) = '\0';
    return PointerGetDatum(value_.data());
  }

 private:
  ColumnType type_;
  const Column* column_ = nullptr;
  Buffer<char> value_;
};

}  // namespace columnar
