#include "engine/rows/gather.h"

#include <sys/mman.h>

#include <numeric>

#include "base/assertion.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

template <typename T, typename Row>
void AppendAt(const Buffer<T>& values, std::span<const Row> rows, Buffer<T>& out) {
  const size_t known = out.size();
  out.resize(known + rows.size());
  T* to = out.data() + known;
  const T* from = values.data();
  for (const Row row : rows) *to++ = from[row];
}

template <typename Row>
void AppendNullFlags(const Column& source, std::span<const Row> rows, Column& out) {
  if (source.nulls.empty() && out.nulls.empty()) return;
  if (out.nulls.empty()) out.nulls.assign(out.rows, 0);
  if (!source.nulls.empty()) return AppendAt(source.nulls, rows, out.nulls);
  out.nulls.resize(out.rows + rows.size());
  std::memset(out.nulls.data() + out.rows, 0, rows.size());
}

template <typename Entry>
void AppendStringEntries(const Column& source, std::span<const Entry> entries, Column& out) {
  if (out.offsets.empty()) out.offsets.push_back(0);
  const size_t known = out.offsets.size();
  out.offsets.resize(known + entries.size());
  const uint32_t* from = source.offsets.data();
  uint32_t* ends = out.offsets.data() + known;
  uint64_t end = out.bytes.size();
  for (const Entry entry : entries) {
    end += from[entry + 1] - from[entry];
    *ends++ = end;
  }
  CheckRoomFor(out, end - out.bytes.size());
  out.bytes.resize(end);
  char* to = out.bytes.data() + out.offsets[known - 1];
  if (to == out.bytes.end()) return;
  const char* bytes = source.bytes.data();
  for (const Entry entry : entries) {
    const uint32_t size = from[entry + 1] - from[entry];
    CopyWithSlack(bytes + from[entry], size, to);
    to += size;
  }
}

template <typename Entry>
void AppendEntries(const Column& source, std::span<const Entry> entries, Column& out) {
  if (IsBytes(source.kind)) return AppendStringEntries(source, entries, out);
  if (IsFloat(source.kind)) return AppendAt(source.floats, entries, out.floats);
  AppendAt(source.integers, entries, out.integers);
}

bool KeepsDictionary(const Column& source, size_t rows) {
  return source.IsDictionary() && source.entries() <= rows * 2;
}

void CopyEntries(const Column& source, Column& out) {
  out.integers = source.integers;
  out.floats = source.floats;
  out.offsets = source.offsets;
  out.bytes = source.bytes;
}

}  // namespace

template <typename Row>
void AppendRows(const Column& source, std::span<const Row> rows, Column& out) {
  COLUMNAR_ASSERT(!out.IsDictionary() && IsBytes(source.kind) == IsBytes(out.kind));
  if (rows.empty()) return;
  AppendNullFlags(source, rows, out);
  out.rows += rows.size();
  if (!source.IsDictionary()) return AppendEntries(source, rows, out);
  Buffer<uint16_t> codes;
  AppendAt(source.codes, rows, codes);
  AppendEntries<uint16_t>(source, codes, out);
}

template <typename Row>
void GatherRows(const Column& source, std::span<const Row> rows, Column& out) {
  out.Reset(source.kind);
  if (!KeepsDictionary(source, rows.size())) return AppendRows(source, rows, out);
  AppendNullFlags(source, rows, out);
  out.rows = rows.size();
  AppendAt(source.codes, rows, out.codes);
  CopyEntries(source, out);
}

template void AppendRows(const Column&, std::span<const uint16_t>, Column&);
template void AppendRows(const Column&, std::span<const uint32_t>, Column&);
template void GatherRows(const Column&, std::span<const uint16_t>, Column&);
template void GatherRows(const Column&, std::span<const uint32_t>, Column&);

void GatherOrNull(const Column& source, const uint32_t* rows, Rows places, uint32_t size,
                  Column& out) {
  Selection present(places.size());
  Buffer<uint32_t> chosen(places.size());
  size_t count = 0;
  for (const uint16_t place : places) {
    present[count] = place;
    chosen[count] = rows[place];
    count += rows[place] != kNoRow ? 1 : 0;
  }
  if (count == 0) return MakeNulls(source.kind, size, out);
  present.resize(count);
  chosen.resize(count);
  if (count == size && (source.IsDictionary() || !IsBytes(source.kind) || source.rows > size / 2)) {
    return GatherRows<uint32_t>(source, chosen, out);
  }

  // The rest is a dictionary: of the source's entries if they are few, or else of the chosen rows.
  out.Reset(source.kind);
  const bool shares_entries = source.entries() <= count;
  if (shares_entries) {
    CopyEntries(source, out);
  } else {
    AppendRows<uint32_t>(source, chosen, out);
  }
  out.rows = size;
  out.codes.assign(size, 0);
  for (size_t i = 0; i < count; ++i) {
    out.codes[present[i]] = shares_entries ? source.EntryOf(chosen[i]) : i;
  }
  if (count == places.size() && source.nulls.empty()) return;
  out.nulls.assign(size, 1);
  for (size_t i = 0; i < count; ++i) out.nulls[present[i]] = source.IsNull(chosen[i]) ? 1 : 0;
}

void CopyRange(const Column& source, uint32_t first, uint32_t count, Column& out) {
  COLUMNAR_ASSERT(!source.IsDictionary() && first + count <= source.rows);
  out.Reset(source.kind);
  out.rows = count;
  if (!source.nulls.empty()) out.nulls.append(source.nulls.data() + first, count);
  if (IsFloat(source.kind)) return out.floats.append(source.floats.data() + first, count);
  if (!IsBytes(source.kind)) return out.integers.append(source.integers.data() + first, count);
  const uint32_t* offsets = source.offsets.data() + first;
  out.offsets.resize(count + 1);
  for (uint32_t i = 0; i <= count; ++i) out.offsets[i] = offsets[i] - offsets[0];
  out.bytes.append(source.bytes.data() + offsets[0], offsets[count] - offsets[0]);
}

void MakeNulls(ValueKind kind, uint32_t rows, Column& out) {
  out.Reset(kind);
  out.AppendNull();
  RepeatEntry(rows, out);
}

void Flatten(Column& column) {
  if (!column.IsDictionary()) return;
  Column flat;
  flat.Reset(column.kind);
  AppendEntries<uint16_t>(column, column.codes, flat);
  flat.rows = column.rows;
  flat.nulls.swap(column.nulls);
  column = std::move(flat);
}

void ResetColumns(std::span<const ValueKind> kinds, std::vector<Column>& columns) {
  columns.resize(kinds.size());
  for (size_t i = 0; i < kinds.size(); ++i) columns[i].Reset(kinds[i]);
}

size_t BytesOfColumns(std::span<const Column> columns) {
  size_t bytes = 0;
  for (const Column& column : columns) bytes += column.MemoryBytes();
  return bytes;
}

void AdviseLargePages(void* memory, size_t bytes) {
  constexpr uintptr_t kPage = 4096;
  constexpr size_t kLargePage = size_t{2} << 20;
  if (bytes < 2 * kLargePage) return;
  const uintptr_t skew = reinterpret_cast<uintptr_t>(memory) % kPage;
  // Only advice, so a refusal does not matter.
  madvise(static_cast<char*>(memory) - skew, bytes + skew, MADV_HUGEPAGE);
}

}  // namespace columnar
