#pragma once

// Reading and building columns at selected rows, whether they are flat or dictionaries.

#include <cmath>
#include <string_view>
#include <type_traits>

#include "base/column.h"
#include "vector/selection.h"

namespace columnar {

// T is int64_t or double.
template <typename T, typename SomeColumn>
auto& EntriesOf(SomeColumn& column) {
  if constexpr (std::is_same_v<T, double>) {
    return column.floats;
  } else {
    return column.integers;
  }
}

// T is int64_t, double or std::string_view.
template <typename T>
T EntryValue(const Column& column, uint32_t entry) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return column.BytesOfEntry(entry);
  } else {
    return EntriesOf<T>(column)[entry];
  }
}

// The values by row number. Those of a dictionary are looked up, at `rows`, into `scratch`.
template <typename T>
const T* FlatValues(const Column& column, Rows rows, Buffer<T>& scratch) {
  const T* entries = EntriesOf<T>(column).data();
  if (!column.IsDictionary()) return entries;
  scratch.resize(column.rows);
  T* values = scratch.data();
  const uint16_t* codes = column.codes.data();
  for (const uint16_t row : rows) values[row] = entries[codes[row]];
  return values;
}

// Three-way comparison in PostgreSQL's order, where NaN is greatest and equals itself.
inline int CompareValues(int64_t a, int64_t b) { return int{a > b} - int{a < b}; }
inline int CompareValues(double a, double b) {
  if (std::isunordered(a, b)) [[unlikely]] {
    return int{std::isnan(a)} - int{std::isnan(b)};
  }
  return int{a > b} - int{a < b};
}
inline int CompareValues(std::string_view a, std::string_view b) { return a.compare(b); }

void DropNulls(const Column& column, Selection& rows);

// `rows` without those that are NULL; the result may live in `scratch`.
Rows PresentRows(const Column& column, Rows rows, Selection& scratch);

// Makes `out` a flat column of integers or floats, none NULL, for the caller to fill.
void StartFlat(ValueKind kind, uint32_t rows, Column& out);

// Raises an error if a computed column cannot take `size` more bytes.
void CheckRoomFor(const Column& column, size_t size);

// The same for one value, which must also be one that PostgreSQL can hold.
void CheckRoomForValue(const Column& column, size_t size);

// Marks as NULL in `out` the rows that are NULL in `source`.
void AddNulls(const Column& source, Column& out);

// Turns a flat column of results into a dictionary in which row r has result `codes[r]`. It takes
// the codes, which must all be valid.
void SpreadEntries(Buffer<uint16_t>& codes, Column& results);

// Turns a flat column of one row into `rows` rows of that value.
void RepeatEntry(uint32_t rows, Column& column);

// Keeps those of some dense rows that `select(begin, count, out)`, a SIMD kernel, finds.
template <typename Select>
void KeepFoundRows(Selection& rows, Select&& select) {
  if (IsContiguous(rows)) return rows.resize(select(rows[0], rows.size(), rows.data()));
  Selection found(SpanOf(rows));
  found.resize(select(rows[0], found.size(), found.data()));
  KeepCommonRows(found, rows);
}

// Keeps the rows whose entry has a non-zero flag.
void KeepFlaggedEntries(const Column& column, const Buffer<uint8_t>& flags, Selection& rows);

// Keeps the rows that are not NULL and whose value passes `test`, which must not fail: for a
// dictionary it is put to every entry, once.
template <typename T, typename Test>
void KeepValues(const Column& column, Selection& rows, Test&& test) {
  if (column.IsDictionary() && column.entries() <= rows.size()) {
    Buffer<uint8_t> flags(column.entries());
    for (uint32_t entry = 0; entry < flags.size(); ++entry) {
      flags[entry] = test(EntryValue<T>(column, entry));
    }
    KeepFlaggedEntries(column, flags, rows);
  } else {
    KeepRows(rows, [&](uint16_t row) { return test(EntryValue<T>(column, column.EntryOf(row))); });
  }
  DropNulls(column, rows);
}

}  // namespace columnar
