#include "segment/row_sorter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/cancel.h"
#include "base/radix_sort.h"
#include "encoding/string_interner.h"

namespace columnar {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

// A number's place in the physical order.
inline uint64_t OrdinalOfNumber(const Column& column, uint32_t row) {
  if (column.kind == ValueKind::kInteger) return column.IntegerAt(row) ^ kSignBit;
  const double value = column.FloatAt(row);
  if (std::isnan(value)) return UINT64_MAX;
  const auto bits = std::bit_cast<uint64_t>(value == 0 ? 0.0 : value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

// Sorts only the distinct strings, of which a key usually has few.
void RankStrings(const Column& column, std::span<const uint32_t> rows, Buffer<uint64_t>& ranks) {
  StringInterner distinct;
  for (size_t i = 0; i < rows.size(); ++i) ranks[i] = distinct.Intern(column.BytesAt(rows[i]));
  Buffer<uint32_t> order(distinct.size());
  std::iota(order.begin(), order.end(), 0);
  uint16_t comparisons = 0;
  std::sort(order.begin(), order.end(), [&](uint32_t left, uint32_t right) {
    if (++comparisons == 0) CheckForCancel();
    return distinct[left] < distinct[right];
  });
  Buffer<uint32_t> rank_of(order.size());
  for (uint32_t rank = 0; rank < order.size(); ++rank) rank_of[order[rank]] = rank;
  for (uint64_t& rank : ranks) rank = rank_of[rank];
}

void SortStablyBy(const Column& column, SortKey key, Buffer<uint32_t>& rows) {
  Buffer<uint32_t> null_rows;
  if (!column.nulls.empty()) {
    size_t kept = 0;
    for (const uint32_t row : rows) {
      if (column.IsNull(row)) {
        null_rows.push_back(row);
      } else {
        rows[kept++] = row;
      }
    }
    rows.resize(kept);
  }
  Buffer<uint64_t> ordinals(rows.size());
  if (IsBytes(column.kind)) {
    RankStrings(column, rows, ordinals);
  } else {
    for (size_t i = 0; i < rows.size(); ++i) ordinals[i] = OrdinalOfNumber(column, rows[i]);
  }
  if (key.descending) {
    for (uint64_t& ordinal : ordinals) ordinal = ~ordinal;
  }
  RadixSort(ordinals, rows);
  if (key.nulls_first) rows.swap(null_rows);
  rows.append(null_rows.data(), null_rows.size());
}

template <typename T>
void AppendElements(const Buffer<T>& source, std::span<const uint32_t> indexes, Buffer<T>& out) {
  out.resize(out.size() + indexes.size());
  const T* values = source.data();
  T* next = out.end() - indexes.size();
  for (const uint32_t index : indexes) *next++ = values[index];
}

void AppendStrings(const Column& source, std::span<const uint32_t> rows,
                   std::span<const uint32_t> entries, Column& out) {
  if (out.offsets.empty()) out.offsets.push_back(0);
  out.offsets.resize(out.offsets.size() + rows.size());
  uint32_t* ends = out.offsets.end() - rows.size();
  const uint32_t* offsets = source.offsets.data();
  uint32_t end = out.bytes.size();
  for (size_t i = 0; i < rows.size(); ++i) {
    end += source.IsNull(rows[i]) ? 0 : offsets[entries[i] + 1] - offsets[entries[i]];
    ends[i] = end;
  }
  uint32_t begin = out.bytes.size();
  out.bytes.resize(end);
  if (begin == end) return;
  const char* from = source.bytes.data();
  char* to = out.bytes.data();
  for (size_t i = 0; i < rows.size(); begin = ends[i++]) {
    CopyWithSlack(from + offsets[entries[i]], ends[i] - begin, to + begin);
  }
}

int CompareValues(const Column& left, uint32_t left_row, const Column& right, uint32_t right_row) {
  if (IsBytes(left.kind)) {
    return std::clamp(left.BytesAt(left_row).compare(right.BytesAt(right_row)), -1, 1);
  }
  const uint64_t first = OrdinalOfNumber(left, left_row);
  const uint64_t second = OrdinalOfNumber(right, right_row);
  return first < second ? -1 : first > second;
}

}  // namespace

Buffer<uint32_t> SortRows(const RowBatch& batch, std::span<const SortKey> keys) {
  Buffer<uint32_t> rows(batch.rows());
  std::iota(rows.begin(), rows.end(), 0);
  if (!std::is_sorted(batch.ids.begin(), batch.ids.end())) {
    Buffer<RowId> ids = batch.ids;
    RadixSort(ids, rows);
  }
  for (size_t i = keys.size(); i-- > 0;) SortStablyBy(batch.columns[keys[i].column], keys[i], rows);
  return rows;
}

uint32_t RowsInNextBlock(const RowBatch& batch, std::span<const uint32_t> rows) {
  const uint32_t limit = std::min<size_t>(rows.size(), kBlockRows);
  size_t fixed_bytes = 0;
  std::vector<const Column*> varying;
  for (const Column& column : batch.columns) {
    if (IsBytes(column.kind)) {
      varying.push_back(&column);
    } else {
      fixed_bytes += sizeof(int64_t);
    }
  }
  // Mostly the rows lie close together, and all that is between them would fit too.
  if (limit > 0) {
    const auto [first, last] = std::ranges::minmax(rows.first(limit));
    size_t most = limit * fixed_bytes;
    for (const Column* column : varying) {
      most +=
          column->IsDictionary() ? kBlockBytes : column->offsets[last + 1] - column->offsets[first];
    }
    if (most < kBlockBytes) return limit;
  }
  size_t bytes = 0;
  for (uint32_t i = 0; i < limit; ++i) {
    bytes += fixed_bytes;
    for (const Column* column : varying) bytes += column->ValueBytes(rows[i]);
    if (bytes >= kBlockBytes) return i + 1;
  }
  return limit;
}

void GatherRows(const RowBatch& batch, std::span<const uint32_t> rows, RowBatch& out) {
  out.ids.clear();
  AppendElements(batch.ids, rows, out.ids);
  out.columns.resize(batch.columns.size());
  for (size_t i = 0; i < batch.columns.size(); ++i) {
    out.columns[i].Reset(batch.columns[i].kind);
    AppendRows(batch.columns[i], rows, out.columns[i]);
  }
}

void AppendRows(const Column& source, std::span<const uint32_t> rows, Column& out) {
  if (rows.empty()) return;
  Buffer<uint32_t> codes;
  if (source.IsDictionary()) {
    codes.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) codes[i] = source.codes[rows[i]];
  }
  const std::span<const uint32_t> entries = source.IsDictionary() ? codes : rows;
  if (IsBytes(source.kind)) {
    AppendStrings(source, rows, entries, out);
  } else if (IsFloat(source.kind)) {
    AppendElements(source.floats, entries, out.floats);
  } else {
    AppendElements(source.integers, entries, out.integers);
  }

  if (!source.nulls.empty()) {
    const bool had_nulls = !out.nulls.empty();
    if (!had_nulls &&
        std::any_of(rows.begin(), rows.end(), [&](uint32_t row) { return source.IsNull(row); })) {
      out.nulls.assign(out.rows, 0);
      AppendElements(source.nulls, rows, out.nulls);
    }
    if (had_nulls) AppendElements(source.nulls, rows, out.nulls);
  } else if (!out.nulls.empty()) {
    out.nulls.resize(out.rows + rows.size());
    std::fill_n(&out.nulls[out.rows], rows.size(), 0);
  }
  out.rows += rows.size();
}

void AppendColumn(const Column& source, Column& out) {
  if (source.rows == 0) return;
  if (source.IsDictionary()) {
    Buffer<uint32_t> rows(source.rows);
    std::iota(rows.begin(), rows.end(), 0);
    return AppendRows(source, rows, out);
  }
  if (IsBytes(source.kind)) {
    const uint32_t* offsets = source.offsets.data();
    const uint32_t shift = out.bytes.size() - offsets[0];
    out.offsets.resize(out.rows + source.rows + 1);
    std::transform(offsets, offsets + source.rows + 1, &out.offsets[out.rows],
                   [shift](uint32_t offset) { return offset + shift; });
    out.bytes.append(source.bytes.data() + offsets[0], offsets[source.rows] - offsets[0]);
  } else if (IsFloat(source.kind)) {
    out.floats.append(source.floats.data(), source.rows);
  } else {
    out.integers.append(source.integers.data(), source.rows);
  }
  if (!source.nulls.empty()) {
    if (out.nulls.empty()) out.nulls.assign(out.rows, 0);
    out.nulls.append(source.nulls.data(), source.rows);
  } else if (!out.nulls.empty()) {
    out.nulls.resize(out.rows + source.rows);
    std::fill_n(&out.nulls[out.rows], source.rows, 0);
  }
  out.rows += source.rows;
}

int CompareRows(const RowBatch& left, uint32_t left_row, const RowBatch& right, uint32_t right_row,
                std::span<const SortKey> keys) {
  for (const SortKey& key : keys) {
    const Column& left_column = left.columns[key.column];
    const Column& right_column = right.columns[key.column];
    const bool left_null = left_column.IsNull(left_row);
    if (left_null != right_column.IsNull(right_row)) return left_null == key.nulls_first ? -1 : 1;
    if (left_null) continue;
    const int order = CompareValues(left_column, left_row, right_column, right_row);
    if (order != 0) return key.descending ? -order : order;
  }
  return left.ids[left_row] < right.ids[right_row] ? -1 : left.ids[left_row] > right.ids[right_row];
}

}  // namespace columnar
