#include "encoding/column_encoding.h"

#include <algorithm>

#include "encoding/floats.h"
#include "encoding/integers.h"
#include "encoding/pattern_strings.h"
#include "encoding/simd_kernels.h"
#include "encoding/string_dictionary.h"
#include "encoding/strings.h"
#include "encoding/subset.h"

namespace columnar {
namespace {

// The numbers are stored.
enum class NullLayout : uint8_t {
  kNoNulls = 0,
  kAllNulls = 1,
  kOmitted = 2,  // flags, then the values of the other rows
  kFilled = 3,   // flags, then a value for every row: a little larger, and quicker to read
};

constexpr uint32_t kMinRowsPerFilledNull = 16;

bool HasBytesUnderNulls(const Column& column) {
  if (!IsBytes(column.kind)) return false;
  uint32_t bytes = 0;
  for (uint32_t row = 0; row < column.nulls.size(); ++row) {
    bytes |= column.nulls[row] * (column.offsets[row + 1] - column.offsets[row]);
  }
  return bytes != 0;
}

// What is to be encoded of `values`, which has an element for each row.
template <typename T>
std::span<const T> StoredValues(std::span<const T> values, const Buffer<uint8_t>& nulls,
                                NullLayout layout, Buffer<T>& scratch) {
  if (layout == NullLayout::kNoNulls) return values;
  scratch.resize(values.size());
  T* out = scratch.data();
  if (layout == NullLayout::kOmitted) {
    for (size_t row = 0; row < nulls.size(); ++row) {
      *out = values[row];
      out += 1 - nulls[row];
    }
    return {scratch.data(), out};
  }
  // Repeating a neighbour widens no range and breaks no run.
  T last = values[std::find(nulls.begin(), nulls.end(), 0) - nulls.begin()];
  for (size_t row = 0; row < nulls.size(); ++row) {
    if (nulls[row] == 0) last = values[row];
    out[row] = last;
  }
  return scratch;
}

void EncodeValues(const Column& column, NullLayout layout, Encoder& out) {
  if (column.kind == ValueKind::kInteger) {
    Buffer<int64_t> scratch;
    EncodeIntegers(StoredValues<int64_t>(column.integers, column.nulls, layout, scratch), out);
  } else if (IsFloat(column.kind)) {
    Buffer<double> scratch;
    EncodeFloats(StoredValues<double>(column.floats, column.nulls, layout, scratch), column.kind,
                 out);
  } else if (column.IsDictionary()) {
    Buffer<uint16_t> scratch;
    EncodeStringDictionary(
        column, StoredValues<uint16_t>(column.codes, column.nulls, layout, scratch), out);
  } else {
    Buffer<uint32_t> offsets;
    if (layout == NullLayout::kOmitted) {
      offsets.resize(StoredValues<uint32_t>(column.offsets, column.nulls, layout, offsets).size());
      offsets.push_back(column.offsets[column.rows]);
    }
    out.Begin(Encoding::kPlain);
    EncodeStrings({offsets.empty() ? column.offsets : offsets, column.bytes.data()}, out);
  }
}

void DecodeValues(ByteReader& in, uint32_t count, Wanted wanted, Column& out) {
  CheckIntact(count > 0, "A column has no values.");
  out.rows = wanted.CountOf(count);
  if (out.kind == ValueKind::kInteger) {
    DecodeIntegers(in, count, out.integers);
    wanted.Keep(out.integers);
  } else if (IsFloat(out.kind)) {
    out.floats.resize(count);
    DecodeFloats(in, out.kind, out.floats);
    wanted.Keep(out.floats);
  } else if (const Encoding form = ReadEncoding(in); form == Encoding::kDictionary) {
    DecodeStringDictionary(in, count, wanted, out);
  } else {
    CheckIntact(form == Encoding::kPlain, "A column has an unknown form.");
    DecodeStringsInAnyOrder(in, count, wanted, out, out.codes);
  }
}

// Moves values to their rows, from the back. A NULL row gets the value of the next row.
template <typename T>
void SpreadOverRows(const Buffer<uint8_t>& nulls, T after_last, Buffer<T>& values) {
  size_t next = values.size();
  values.push_back(after_last);
  values.resize(nulls.size() + 1);
  T* data = values.data();
  const uint8_t* is_null = nulls.data();
  data[nulls.size()] = after_last;
  for (size_t row = nulls.size(); row-- > 0;) {
    next -= 1 - is_null[row];
    data[row] = data[next];
  }
  values.resize(nulls.size());
}

template <typename T>
void Scatter(std::span<const uint16_t> positions, uint32_t rows, Buffer<T>& values) {
  Buffer<T> spread(rows);
  FillIntegers<T>(spread, values[0]);
  for (size_t i = 0; i < positions.size(); ++i) spread[positions[i]] = values[i];
  values.swap(spread);
}

}  // namespace

StorableColumn::StorableColumn(const Column& column, uint32_t rows_per_entry)
    : column_(&converted_) {
  if (IsBytes(column.kind) && TryBuildDictionary(column, rows_per_entry, converted_)) return;
  if (!column.IsDictionary() && !HasBytesUnderNulls(column)) {
    column_ = &column;
    return;
  }
  converted_.Reset(column.kind);
  for (uint32_t row = 0; row < column.rows; ++row) converted_.AppendFrom(column, row);
}

void StorableColumn::Encode(Encoder& out) const {
  COLUMNAR_ASSERT(get().rows <= kMaxStreamValues);
  const Column& column = get();
  const uint32_t null_count = CountEqual(column.nulls, 1);
  NullLayout layout = NullLayout::kOmitted;
  if (null_count == column.rows) {
    layout = NullLayout::kAllNulls;
  } else if (null_count == 0) {
    layout = NullLayout::kNoNulls;
  } else if (null_count <= column.rows / kMinRowsPerFilledNull &&
             (!IsBytes(column.kind) || column.IsDictionary())) {
    layout = NullLayout::kFilled;
  }
  out.Byte(static_cast<uint8_t>(layout));
  if (layout == NullLayout::kAllNulls) return out.Note(Encoding::kConstant);
  if (layout != NullLayout::kNoNulls) EncodeIntegers(column.nulls, out);
  EncodeValues(column, layout, out);
}

void DecodeColumn(ByteReader& in, ValueKind kind, uint32_t rows, Wanted wanted, Column& out) {
  out.Reset(kind);
  switch (static_cast<NullLayout>(in.Byte())) {
    case NullLayout::kNoNulls:
      return DecodeValues(in, rows, wanted, out);
    case NullLayout::kAllNulls:
      return SetAllNull(kind, wanted.CountOf(rows), out);
    case NullLayout::kFilled:
      DecodeIndexes(in, rows, 2, out.nulls);
      wanted.Keep(out.nulls);
      return DecodeValues(in, rows, wanted, out);
    case NullLayout::kOmitted: {
      Buffer<uint8_t> nulls = std::move(out.nulls);
      DecodeIndexes(in, rows, 2, nulls);
      const Subset present(nulls, 0, wanted);
      DecodeValues(in, present.count(), present.wanted().WithPart(wanted.part()), out);
      wanted.Keep(nulls);
      return InsertNulls(std::move(nulls), out);
    }
  }
  ThrowDamaged("A column has an unknown layout.");
}

// Reads a column up to its patterns, if it has any.
static bool SkipToPatterns(ByteReader& in, uint32_t rows, Buffer<uint8_t>& nulls) {
  const auto layout = static_cast<NullLayout>(in.Byte());
  if (layout != NullLayout::kNoNulls && layout != NullLayout::kOmitted) return false;
  if (layout == NullLayout::kOmitted) DecodeIndexes(in, rows, 2, nulls);
  return ReadEncoding(in) == Encoding::kPlain && ReadEncoding(in) == Encoding::kPattern;
}

bool DecodeColumnOutlines(ByteReader& in, uint32_t rows, Column& out) {
  Buffer<uint8_t> nulls;
  if (!SkipToPatterns(in, rows, nulls)) return false;
  DecodePatternOutlines(in, rows - CountEqual(nulls, 1), out);
  if (!nulls.empty()) InsertNulls(std::move(nulls), out);
  return true;
}

bool SearchColumn(ByteReader& in, uint32_t rows, Needle needle, Buffer<uint16_t>& out) {
  Buffer<uint8_t> nulls;
  if (!SkipToPatterns(in, rows, nulls)) return false;
  SearchPatterns(in, rows - CountEqual(nulls, 1), needle, out);
  size_t next = 0;
  for (uint32_t row = 0, position = 0; row < nulls.size() && next < out.size(); ++row) {
    if (nulls[row] == 0 && out[next] == position++) out[next++] = row;
  }
  return true;
}

void EncodeBytes(const Column& column, Encoder& out) {
  COLUMNAR_ASSERT(IsBytes(column.kind) && CountEqual(column.nulls, 1) == 0);
  EncodeValues(column, NullLayout::kNoNulls, out);
}

void DecodeBytes(ByteReader& in, uint32_t rows, Wanted wanted, Column& out) {
  out.Reset(ValueKind::kBytes);
  DecodeValues(in, rows, wanted, out);
}

void InsertNulls(Buffer<uint8_t> nulls, Column& column) {
  COLUMNAR_ASSERT(column.rows == CountEqual(nulls, 0));
  if (column.rows == nulls.size()) return;
  if (column.rows == 0) return SetAllNull(column.kind, nulls.size(), column);
  if (column.IsDictionary()) {
    SpreadOverRows<uint16_t>(nulls, 0, column.codes);
  } else if (column.kind == ValueKind::kInteger) {
    SpreadOverRows<int64_t>(nulls, column.integers.back(), column.integers);
  } else if (IsFloat(column.kind)) {
    SpreadOverRows<double>(nulls, column.floats.back(), column.floats);
  } else {
    const uint32_t end = column.offsets.back();
    column.offsets.resize(column.rows);
    SpreadOverRows<uint32_t>(nulls, end, column.offsets);
    column.offsets.push_back(end);
  }
  column.rows = nulls.size();
  column.nulls = std::move(nulls);
}

void SpreadRows(std::span<const uint16_t> positions, uint32_t rows, Column& column) {
  COLUMNAR_ASSERT(positions.size() == column.rows &&
                  (positions.empty() || positions.back() < rows));
  if (!column.IsDictionary() || !column.nulls.empty()) {
    Buffer<uint8_t> nulls(rows, 1);
    for (uint32_t i = 0; i < positions.size(); ++i) nulls[positions[i]] = column.IsNull(i) ? 1 : 0;
    column.nulls.swap(nulls);
  }
  if (column.IsDictionary()) {
    Scatter(positions, rows, column.codes);
  } else if (column.kind == ValueKind::kInteger) {
    Scatter(positions, rows, column.integers);
  } else if (IsFloat(column.kind)) {
    Scatter(positions, rows, column.floats);
  } else {
    Buffer<uint32_t> offsets(rows + 1);
    size_t row = 0;
    for (size_t i = 0; i <= positions.size(); ++i) {
      const size_t end = (i < positions.size() ? positions[i] : rows) + 1;
      FillIntegers(std::span(offsets).subspan(row, end - row), column.offsets[i]);
      row = end;
    }
    column.offsets.swap(offsets);
  }
  column.rows = rows;
}

void SetAllNull(ValueKind kind, uint32_t rows, Column& out) {
  out.Reset(kind);
  out.rows = rows;
  out.nulls.assign(rows, 1);
  if (IsBytes(kind)) {
    out.offsets.assign(rows + 1, 0);
  } else if (IsFloat(kind)) {
    out.floats.assign(rows, 0);
  } else {
    out.integers.assign(rows, 0);
  }
}

}  // namespace columnar
