#include "vector/column_access.h"

#include <algorithm>

#include "base/error.h"
#include "vector/simd.h"

namespace columnar {

void DropNulls(const Column& column, Selection& rows) {
  if (column.nulls.empty()) return;
  const uint8_t* nulls = column.nulls.data();
  KeepRows(rows, [nulls](uint16_t row) { return nulls[row] == 0; });
}

Rows PresentRows(const Column& column, Rows rows, Selection& scratch) {
  if (column.nulls.empty()) return rows;
  Assign(rows, scratch);
  DropNulls(column, scratch);
  return scratch;
}

void StartFlat(ValueKind kind, uint32_t rows, Column& out) {
  out.Reset(kind);
  out.rows = rows;
  if (IsFloat(kind)) {
    out.floats.resize(rows);
  } else {
    out.integers.resize(rows);
  }
}

void CheckRoomFor(const Column& column, size_t size) {
  if (column.bytes.size() + size <= UINT32_MAX) return;
  throw Error(sqlstate::kProgramLimitExceeded, "values of an expression are too large")
      .Detail("The values for one block of rows exceed 4 GB.")
      .Hint("Set columnar.enable_vectorization to off for this query.");
}

void CheckRoomForValue(const Column& column, size_t size) {
  constexpr size_t kLargestValue = (size_t{1} << 30) - 5;
  if (size > kLargestValue) {
    throw Error(sqlstate::kProgramLimitExceeded, "value is too large")
        .Detail("A value cannot exceed 1 GB.");
  }
  CheckRoomFor(column, size);
}

void AddNulls(const Column& source, Column& out) {
  if (source.nulls.empty()) return;
  if (out.nulls.empty()) {
    out.nulls = source.nulls;
    return;
  }
  uint8_t* nulls = out.nulls.data();
  for (const uint8_t is_null : source.nulls) *nulls++ |= is_null;
}

void SpreadEntries(Buffer<uint16_t>& codes, Column& results) {
  results.rows = codes.size();
  results.codes.swap(codes);
  if (results.nulls.empty()) return;
  Buffer<uint8_t> nulls(results.rows);
  uint8_t* out = nulls.data();
  const uint8_t* entry_nulls = results.nulls.data();
  for (const uint16_t code : results.codes) *out++ = entry_nulls[code];
  results.nulls.swap(nulls);
}

void RepeatEntry(uint32_t rows, Column& column) {
  if (column.IsNull(0)) column.nulls.assign(rows, 1);
  column.rows = rows;
  column.codes.assign(rows, 0);
}

void KeepFlaggedEntries(const Column& column, const Buffer<uint8_t>& flags, Selection& rows) {
  const size_t unflagged = std::count(flags.begin(), flags.end(), 0);
  if (unflagged == 0) return;
  if (unflagged == flags.size()) {
    rows.clear();
    return;
  }
  const uint8_t* flag = flags.data();
  const uint16_t* codes = column.codes.data();
  const bool one_flagged = unflagged + 1 == flags.size();
  if (!column.IsDictionary()) {
    KeepRows(rows, [flag](uint16_t row) { return flag[row] != 0; });
  } else if ((one_flagged || unflagged == 1) && IsDense(rows)) {
    const uint8_t* odd_one = std::find_if(flags.begin(), flags.end(),
                                          [&](uint8_t set) { return (set != 0) == one_flagged; });
    KeepFoundRows(rows, [&](size_t begin, size_t count, uint16_t* out) {
      return simd::SelectCode(codes, begin, count, odd_one - flag, one_flagged, out);
    });
  } else {
    KeepRows(rows, [flag, codes](uint16_t row) { return flag[codes[row]] != 0; });
  }
}

}  // namespace columnar
