#include "segment/statistics.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "encoding/integers.h"
#include "encoding/simd_kernels.h"
#include "segment/jsonb.h"
#include "segment/segment_spec.h"

namespace columnar {
namespace {

constexpr uint8_t kHasBoundsFlag = 1;
constexpr uint8_t kHasSumFlag = 2;
constexpr uint8_t kOnlyObjectsFlag = 4;
constexpr uint8_t kTruncatedBoundFlag = 0x80;

void DescribeIntegers(const Column& column, BlockStatistics& out) {
  Buffer<int64_t> present;
  if (out.null_count > 0 || column.IsDictionary()) {
    present.resize(column.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < column.rows; ++row) {
      present[count] = column.IntegerAt(row);
      count += column.IsNull(row) ? 0 : 1;
    }
    present.resize(count);
  }
  const IntegerSummary summary = SummarizeIntegers(present.empty() ? column.integers : present);
  out.min_integer = summary.min;
  out.max_integer = summary.max;
  constexpr int64_t kMaxAddend = INT64_MAX / kBlockRows;
  out.has_sum = summary.min >= -kMaxAddend && summary.max <= kMaxAddend;
  out.sum = out.has_sum ? summary.wrapped_sum : 0;
}

void DescribeFloats(const Column& column, BlockStatistics& out) {
  double least = INFINITY;
  double greatest = -INFINITY;
  uint32_t nans = 0;
  for (uint32_t row = 0; row < column.rows; ++row) {
    if (column.IsNull(row)) continue;
    const double value = column.FloatAt(row);
    nans += std::isnan(value) ? 1 : 0;
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
  }
  out.min_float = nans == column.rows - out.null_count ? NAN : least;
  out.max_float = nans > 0 ? NAN : greatest;
}

BytesBound BoundOf(std::string_view value) {
  BytesBound bound;
  bound.size = value.copy(bound.bytes.data(), BytesBound::kMaxSize);
  bound.truncated = value.size() > bound.size;
  return bound;
}

void DescribeBytes(const Column& column, BlockStatistics& out) {
  std::string_view least;
  std::string_view greatest;
  // Most values are ruled out by their first eight bytes.
  uint64_t least_prefix = UINT64_MAX;
  uint64_t greatest_prefix = 0;
  bool first = true;
  for (uint32_t entry = 0, entries = column.entries(); entry < entries; ++entry) {
    if (!column.IsDictionary() && column.IsNull(entry)) continue;
    const std::string_view value = column.BytesOfEntry(entry);
    uint64_t prefix = 0;
    if (!value.empty()) {
      prefix = __builtin_bswap64(LoadWithSlack<uint64_t>(value.data()));
      if (value.size() < sizeof prefix) prefix &= ~(UINT64_MAX >> (8 * value.size()));
    }
    if (first || (prefix <= least_prefix && value < least)) {
      least = value;
      least_prefix = prefix;
    }
    if (first || (prefix >= greatest_prefix && value > greatest)) {
      greatest = value;
      greatest_prefix = prefix;
    }
    first = false;
  }
  out.min_bytes = BoundOf(least);
  out.max_bytes = BoundOf(greatest);
}

bool AreAllObjects(const Column& column) {
  for (uint32_t entry = 0, entries = column.entries(); entry < entries; ++entry) {
    if (!column.IsDictionary() && column.IsNull(entry)) continue;
    if (!jsonb::IsObject({jsonb::Type::kContainer, column.BytesOfEntry(entry)})) return false;
  }
  return true;
}

void WriteBound(const BytesBound& bound, ByteWriter& out) {
  out.Byte(bound.size | (bound.truncated ? kTruncatedBoundFlag : 0));
  out.Bytes(bound.view());
}

BytesBound ReadBound(ByteReader& in) {
  const uint8_t header = in.Byte();
  BytesBound bound = BoundOf(in.Bytes(header & ~kTruncatedBoundFlag));
  CheckIntact(!bound.truncated, "A bound is too long.");
  bound.truncated = (header & kTruncatedBoundFlag) != 0;
  return bound;
}

}  // namespace

BlockStatistics ComputeStatistics(const Column& column) {
  BlockStatistics statistics;
  statistics.null_count = CountEqual(column.nulls, 1);
  statistics.has_bounds = statistics.null_count < column.rows && column.kind != ValueKind::kJsonb;
  statistics.only_objects = column.kind == ValueKind::kJsonb && AreAllObjects(column);
  if (!statistics.has_bounds) return statistics;
  if (column.kind == ValueKind::kInteger) {
    DescribeIntegers(column, statistics);
  } else if (IsFloat(column.kind)) {
    DescribeFloats(column, statistics);
  } else {
    DescribeBytes(column, statistics);
  }
  return statistics;
}

void WriteStatistics(const BlockStatistics& statistics, ValueKind kind, ByteWriter& out) {
  out.Varint(statistics.null_count);
  out.Byte((statistics.has_bounds ? kHasBoundsFlag : 0) | (statistics.has_sum ? kHasSumFlag : 0) |
           (statistics.only_objects ? kOnlyObjectsFlag : 0));
  if (!statistics.has_bounds) return;
  if (kind == ValueKind::kInteger) {
    out.Signed(statistics.min_integer);
    out.Varint(Distance(statistics.min_integer, statistics.max_integer));
    if (statistics.has_sum) out.Signed(statistics.sum);
  } else if (IsFloat(kind)) {
    out.Fixed(statistics.min_float);
    out.Fixed(statistics.max_float);
  } else {
    WriteBound(statistics.min_bytes, out);
    WriteBound(statistics.max_bytes, out);
  }
}

BlockStatistics ReadStatistics(ByteReader& in, ValueKind kind, uint32_t rows) {
  BlockStatistics statistics;
  statistics.null_count = in.VarintUpTo(rows);
  const uint8_t flags = in.VarintUpTo(kHasBoundsFlag | kHasSumFlag | kOnlyObjectsFlag);
  statistics.only_objects = (flags & kOnlyObjectsFlag) != 0;
  statistics.has_bounds = (flags & kHasBoundsFlag) != 0;
  if (!statistics.has_bounds) return statistics;
  if (kind == ValueKind::kInteger) {
    statistics.min_integer = in.Signed();
    statistics.max_integer = Advance(statistics.min_integer, in.Varint());
    CheckIntact(statistics.min_integer <= statistics.max_integer, "Bounds are reversed.");
    statistics.has_sum = (flags & kHasSumFlag) != 0;
    if (statistics.has_sum) statistics.sum = in.Signed();
  } else if (IsFloat(kind)) {
    statistics.min_float = in.Fixed<double>();
    statistics.max_float = in.Fixed<double>();
  } else {
    statistics.min_bytes = ReadBound(in);
    statistics.max_bytes = ReadBound(in);
  }
  return statistics;
}

}  // namespace columnar
