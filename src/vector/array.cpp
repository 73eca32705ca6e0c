#include "vector/array.h"

#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "base/error.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

// Offsets and alignments count from the start of the header that the column leaves out.
constexpr size_t kVarlenaHeaderBytes = 4;
constexpr size_t kDataAlignment = 8;

struct ArrayHead {
  int32_t dimensions = 0;
  int32_t data_offset = 0;  // zero if there is no bitmap of NULLs
  uint32_t element_type = 0;
};

size_t RoundedUp(size_t size, size_t alignment) { return (size + alignment - 1) & -alignment; }

size_t StoredSize(const ElementType& type, const Column& values, uint32_t row) {
  return RoundedUp(type.length > 0 ? type.length : kVarlenaHeaderBytes + values.BytesAt(row).size(),
                   type.alignment);
}

void StoreElement(const ElementType& type, const Column& values, uint32_t row, char* to) {
  if (type.kind == ValueKind::kInteger) {
    std::memcpy(to, &values.integers[values.EntryOf(row)], type.length);
  } else if (type.kind == ValueKind::kFloat32) {
    const auto narrow = static_cast<float>(values.FloatAt(row));
    std::memcpy(to, &narrow, sizeof narrow);
  } else if (type.kind == ValueKind::kFloat64) {
    std::memcpy(to, &values.floats[values.EntryOf(row)], sizeof(double));
  } else {
    const std::string_view bytes = values.BytesAt(row);
    if (type.length < 0) {
      const uint32_t header = (kVarlenaHeaderBytes + bytes.size()) << 2;
      std::memcpy(std::exchange(to, to + sizeof header), &header, sizeof header);
    }
    std::ranges::copy(bytes, to);
  }
}

// The contents of the varlena at the start of `reader`, which is neither compressed nor external.
std::string_view ReadVarlena(ByteReader& reader) {
  const uint8_t first = ByteReader(reader).Byte();
  if ((first & 1) != 0) {
    CheckIntact(first > 1, "An array's element is not stored in it.");
    return reader.Bytes(first >> 1).substr(1);
  }
  const auto header = reader.Fixed<uint32_t>();
  CheckIntact((header & 3) == 0, "An array's element is compressed.");
  return reader.Bytes((header >> 2) - kVarlenaHeaderBytes);
}

void LoadElement(const ElementType& type, ByteReader& reader, Column& out) {
  if (type.length < 0) return out.AppendBytes(ReadVarlena(reader));
  if (IsBytes(type.kind)) return out.AppendBytes(reader.Bytes(type.length));
  if (type.kind == ValueKind::kFloat32) return out.AppendFloat(reader.Fixed<float>());
  if (type.kind == ValueKind::kFloat64) return out.AppendFloat(reader.Fixed<double>());
  int64_t value = 0;
  std::memcpy(&value, reader.Bytes(type.length).data(), type.length);
  const int unused_bits = 64 - 8 * type.length;
  out.AppendInteger(value << unused_bits >> unused_bits);
}

}  // namespace

void AppendArray(const ElementType& type, const Column& values, std::span<const uint32_t> rows,
                 Column& out) {
  constexpr size_t kMostElements = (size_t{1} << 27) - 1;
  if (rows.size() > kMostElements) {
    throw Error(sqlstate::kProgramLimitExceeded,
                Format("array size exceeds the maximum allowed (%zu)", kMostElements));
  }
  bool has_nulls = false;
  size_t data_size = 0;
  for (const uint32_t row : rows) {
    has_nulls |= values.IsNull(row);
    data_size += values.IsNull(row) ? 0 : StoredSize(type, values, row);
  }
  const int32_t bounds[] = {static_cast<int32_t>(rows.size()), 1};
  const size_t bitmap_start = sizeof(ArrayHead) + (rows.empty() ? 0 : sizeof bounds);
  const size_t data_offset = RoundedUp(
      kVarlenaHeaderBytes + bitmap_start + (has_nulls ? (rows.size() + 7) / 8 : 0), kDataAlignment);
  const size_t size = data_offset - kVarlenaHeaderBytes + data_size;
  CheckRoomForValue(out, size);
  out.AppendBytes({});
  char* array = ByteWriter(out.bytes).Extend(size);
  out.offsets.back() = out.bytes.size();
  std::memset(array, 0, size);
  const ArrayHead head = {rows.empty() ? 0 : 1, has_nulls ? static_cast<int32_t>(data_offset) : 0,
                          type.id};
  std::memcpy(array, &head, sizeof head);
  std::memcpy(array + sizeof head, bounds, bitmap_start - sizeof head);
  auto* bitmap = reinterpret_cast<uint8_t*>(array + bitmap_start);
  char* next = array + data_offset - kVarlenaHeaderBytes;
  for (size_t place = 0; place < rows.size(); ++place) {
    // The rows of a sorted list lie all over the column.
    constexpr size_t kAhead = 8;
    if (IsBytes(values.kind) && place + 2 * kAhead < rows.size()) {
      __builtin_prefetch(&values.offsets[values.EntryOf(rows[place + 2 * kAhead])]);
      __builtin_prefetch(values.BytesAt(rows[place + kAhead]).data());
    }
    if (values.IsNull(rows[place])) continue;
    if (has_nulls) bitmap[place / 8] |= 1 << place % 8;
    StoreElement(type, values, rows[place], next);
    next += StoredSize(type, values, rows[place]);
  }
}

void AppendElements(const ElementType& type, std::string_view array, Column& out) {
  constexpr int kMostDimensions = 6;
  ByteReader reader(array);
  const auto skip_to_multiple = [&](size_t alignment) {
    const size_t offset = kVarlenaHeaderBytes + array.size() - reader.remaining();
    reader.Bytes(std::min(RoundedUp(offset, alignment) - offset, reader.remaining()));
  };
  const auto head = reader.Fixed<ArrayHead>();
  CheckIntact(head.dimensions >= 0 && head.dimensions <= kMostDimensions,
              "An array has too many dimensions.");
  uint64_t count = head.dimensions > 0 ? 1 : 0;
  for (int i = 0; i < head.dimensions; ++i) {
    count *= reader.Fixed<uint32_t>();
    CheckIntact(count <= INT32_MAX, "An array has too many elements.");
  }
  reader.Bytes(head.dimensions * sizeof(int32_t));
  const std::string_view bitmap = reader.Bytes(head.data_offset != 0 ? (count + 7) / 8 : 0);
  skip_to_multiple(kDataAlignment);
  CheckRoomFor(out, array.size());
  for (uint64_t place = 0; place < count; ++place) {
    if (!bitmap.empty() && (bitmap[place / 8] >> place % 8 & 1) == 0) {
      out.AppendNull();
      continue;
    }
    LoadElement(type, reader, out);
    skip_to_multiple(type.alignment);
  }
}

}  // namespace columnar
