#include "engine/rows/packed_rows.h"

#include <bit>

#include "base/byte_reader.h"
#include "engine/rows/gather.h"
#include "vector/column_access.h"
#include "vector/simd.h"

namespace columnar {
namespace {

struct [[gnu::packed]] PackedColumnHeader {
  int64_t base;
  uint32_t string_bytes;
  uint8_t width;
  bool has_nulls;
  bool is_coded;
};

template <typename Visit>
void WithWidth(uint8_t width, Visit&& visit) {
  switch (width) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    default:
      return visit(uint64_t{});
  }
}

template <typename T>
void UnpackNumbers(const PackedColumnHeader& header, const char* in, uint32_t rows,
                   Buffer<T>& out) {
  out.resize(out.size() + rows);
  T* __restrict to = out.end() - rows;
  const int64_t base = header.base;
  const auto convert = [](int64_t number) {
    if constexpr (std::is_same_v<T, double>) {
      return std::bit_cast<double>(number);
    } else {
      return static_cast<T>(number);
    }
  };
  if (header.width == 0) return static_cast<void>(std::fill_n(to, rows, convert(base)));
  WithWidth(header.width, [&]<typename Narrow>(Narrow) {
    for (uint32_t i = 0; i < rows; ++i) {
      to[i] = convert(base + LoadUnaligned<Narrow>(in + i * sizeof(Narrow)));
    }
  });
}

void UnpackStrings(const PackedColumnHeader& header, const char* in, uint32_t rows, Column& out) {
  Flatten(out);
  CheckRoomFor(out, header.string_bytes);
  if (out.offsets.empty()) out.offsets.push_back(0);
  UnpackNumbers(header, in, rows, out.offsets);
  uint32_t end = out.bytes.size();
  for (uint32_t& offset : std::span(out.offsets).last(rows)) offset = end += offset;
  out.bytes.append(in + size_t{rows} * header.width, header.string_bytes);
}

void UnpackCodes(const PackedColumnHeader& header, const char* in, uint32_t rows,
                 const Column& entries, Column& out) {
  if (out.rows == 0) {
    out.offsets = entries.offsets;
    out.bytes = entries.bytes;
  } else if (!out.IsDictionary()) {
    Buffer<uint16_t> codes;
    UnpackNumbers(header, in, rows, codes);
    Buffer<uint8_t> nulls = std::move(out.nulls);
    AppendRows<uint16_t>(entries, codes, out);
    out.rows -= rows;
    return out.nulls.swap(nulls);
  }
  UnpackNumbers(header, in, rows, out.codes);
}

void UnpackNulls(const char* flags, uint32_t rows, Column& out) {
  if (flags == nullptr && out.nulls.empty()) return;
  if (out.nulls.empty()) out.nulls.assign(out.rows, 0);
  out.nulls.resize(out.rows + rows);
  if (flags == nullptr) {
    std::memset(out.nulls.data() + out.rows, 0, rows);
  } else {
    std::memcpy(out.nulls.data() + out.rows, flags, rows);
  }
}

char* PackStrings(const Column& column, const int64_t* lengths, Rows rows, char* out) {
  if (column.bytes.empty()) return out;
  const char* bytes = column.bytes.data();
  const uint32_t* offsets = column.offsets.data();
  const uint16_t* codes = column.IsDictionary() ? column.codes.data() : nullptr;
  for (const uint16_t row : rows) {
    const int64_t length = lengths[row];
    CopyWithSlack(bytes + offsets[codes != nullptr ? codes[row] : row], length, out);
    out += length;
  }
  return out;
}

}  // namespace

RowFormat::RowFormat(std::vector<ValueKind> kinds) : kinds_(std::move(kinds)) {
  for (const ValueKind kind : kinds_) {
    pools_.push_back(IsBytes(kind) ? std::make_unique<StringPool>(kind) : nullptr);
  }
}

void RowFormat::Unpack(const char* parcel, std::span<Column> columns) const {
  const uint32_t rows = LoadUnaligned<ParcelHeader>(parcel).rows;
  const char* in = parcel + sizeof(ParcelHeader);
  for (size_t i = 0; i < columns.size(); ++i) {
    Column& out = columns[i];
    const auto header = LoadUnaligned<PackedColumnHeader>(in);
    in += sizeof header;
    const char* nulls = header.has_nulls ? std::exchange(in, in + rows) : nullptr;
    if (header.is_coded) {
      UnpackCodes(header, in, rows, pools_[i]->entries(), out);
    } else if (IsBytes(out.kind)) {
      UnpackStrings(header, in, rows, out);
    } else if (IsFloat(out.kind)) {
      UnpackNumbers(header, in, rows, out.floats);
    } else {
      UnpackNumbers(header, in, rows, out.integers);
    }
    UnpackNulls(nulls, rows, out);
    out.rows += rows;
    in += size_t{rows} * header.width + header.string_bytes;
  }
}

void RowPacker::FindNumbers(size_t index, Rows rows, Plan& plan) {
  const Column& column = *plan.column;
  plan.is_coded = plan.has_strings = false;
  if (!IsBytes(column.kind)) {
    plan.numbers = IsFloat(column.kind) ? reinterpret_cast<const int64_t*>(column.floats.data())
                                        : column.integers.data();
    if (!column.IsDictionary()) return;
  }
  plan.scratch.resize(rows.back() + 1);
  int64_t* numbers = plan.scratch.data();
  const uint16_t* codes = column.codes.data();
  const uint32_t* offsets = column.offsets.data();
  if (!IsBytes(column.kind)) {
    for (const uint16_t row : rows) numbers[row] = plan.numbers[codes[row]];
  } else if (format_.pool(index).Translate(column, rows.size(), codes_)) {
    plan.is_coded = true;
    for (const uint16_t row : rows) numbers[row] = codes_[codes[row]];
  } else {
    plan.has_strings = true;
    for (const uint16_t row : rows) {
      const uint32_t entry = column.IsDictionary() ? codes[row] : row;
      numbers[row] = column.IsNull(row) ? 0 : offsets[entry + 1] - offsets[entry];
    }
  }
  plan.numbers = numbers;
}

void RowPacker::Begin(KeyColumns columns, Rows rows) {
  for (size_t i = 0; i < plans_.size(); ++i) {
    Plan& plan = plans_[i];
    const Column& column = *(plan.column = columns[i]);
    plan.has_nulls =
        !column.nulls.empty() && std::memchr(&column.nulls[rows[0]], 1, SpanOf(rows)) != nullptr;
    FindNumbers(i, rows, plan);
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    if (IsContiguous(rows)) {
      const auto summary = simd::SummarizeIntegers(plan.numbers + rows[0], nullptr, rows.size());
      least = summary.min;
      most = summary.max;
    } else {
      for (const uint16_t row : rows) {
        least = std::min(least, plan.numbers[row]);
        most = std::max(most, plan.numbers[row]);
      }
    }
    plan.base = least;
    const unsigned bytes = (std::bit_width(static_cast<uint64_t>(most - least)) + 7) / 8;
    plan.width = bytes == 0 ? 0 : std::bit_ceil(bytes);
  }
}

size_t RowPacker::BytesFor(Rows rows) const {
  size_t bytes = sizeof(ParcelHeader);
  for (const Plan& plan : plans_) {
    bytes += sizeof(PackedColumnHeader) + rows.size() * (plan.width + (plan.has_nulls ? 1 : 0));
    if (!plan.has_strings) continue;
    if (plan.width == 0) {
      bytes += rows.size() * plan.base;
    } else {
      for (const uint16_t row : rows) bytes += plan.numbers[row];
    }
  }
  return bytes;
}

void RowPacker::Pack(Rows rows, uint64_t sequence, char* out) const {
  char* const begin = std::exchange(out, out + sizeof(ParcelHeader));
  for (const Plan& plan : plans_) {
    char* const header_place = std::exchange(out, out + sizeof(PackedColumnHeader));
    if (plan.has_nulls) {
      const uint8_t* nulls = plan.column->nulls.data();
      for (const uint16_t row : rows) *out++ = static_cast<char>(nulls[row]);
    }
    if (plan.width != 0) {
      WithWidth(plan.width,
                [&rows, to = out, from = plan.numbers, base = plan.base]<typename Narrow>(Narrow) {
                  for (size_t i = 0; i < rows.size(); ++i) {
                    const auto narrow = static_cast<Narrow>(from[rows[i]] - base);
                    std::memcpy(to + i * sizeof narrow, &narrow, sizeof narrow);
                  }
                });
      out += rows.size() * plan.width;
    }
    char* const strings = out;
    if (plan.has_strings) out = PackStrings(*plan.column, plan.numbers, rows, out);
    const PackedColumnHeader header = {plan.base, static_cast<uint32_t>(out - strings), plan.width,
                                       plan.has_nulls, plan.is_coded};
    std::memcpy(header_place, &header, sizeof header);
  }
  const ParcelHeader header = {sequence, static_cast<uint32_t>(rows.size()),
                               static_cast<uint32_t>(out - begin)};
  std::memcpy(begin, &header, sizeof header);
}

}  // namespace columnar
