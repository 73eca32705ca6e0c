#include "vector/key_combiner.h"

#include <algorithm>

#include "vector/simd.h"

namespace columnar {
namespace {

constexpr uint32_t kMaxCombinations = 65536;
// Clearing the cache of combinations must cost less than the searches that it saves.
constexpr uint32_t kCombinationsPerRow = 32;

simd::IntegerSummary RangeOfRows(const Column& column, Rows rows) {
  const uint8_t* nulls = column.nulls.empty() ? nullptr : column.nulls.data() + rows[0];
  if (IsContiguous(rows)) {
    return simd::SummarizeIntegers(column.integers.data() + rows[0], nulls, rows.size());
  }
  simd::IntegerSummary range;
  for (const uint16_t row : rows) {
    if (column.IsNull(row)) continue;
    range.min = std::min(range.min, column.integers[row]);
    range.max = std::max(range.max, column.integers[row]);
  }
  return range;
}

// Adds (values[row] - base) * weight to each place; a NULL counts as `null_code`.
template <typename T>
void AddCodes(const T* values, T base, const Buffer<uint8_t>& nulls, uint32_t null_code, Rows rows,
              uint32_t weight, uint16_t* combined) {
  if (nulls.empty()) {
    for (const uint16_t row : rows) *combined++ += (values[row] - base) * weight;
    return;
  }
  const uint8_t* is_null = nulls.data();
  for (const uint16_t row : rows) {
    const auto code = static_cast<uint32_t>(static_cast<uint64_t>(values[row]) - base);
    *combined++ += (is_null[row] != 0 ? null_code : code) * weight;
  }
}

}  // namespace

uint32_t KeyCombiner::Combine(KeyColumns keys, Rows rows) {
  uint32_t combinations = 1;
  for (const Column* key : keys) {
    combinations = CombineKey(*key, rows, combinations);
    if (combinations == 0) break;
  }
  return combinations;
}

uint32_t KeyCombiner::CombineKey(const Column& key, Rows rows, uint32_t combinations) {
  const uint64_t limit = std::min<uint64_t>(kMaxCombinations, rows.size() * kCombinationsPerRow);
  uint64_t values = key.entries();
  int64_t base = 0;
  if (!key.IsDictionary()) {
    if (key.kind != ValueKind::kInteger) return 0;
    const simd::IntegerSummary range = RangeOfRows(key, rows);
    if (range.min > range.max) return combinations;
    base = range.min;
    values = std::min(static_cast<uint64_t>(range.max) - static_cast<uint64_t>(base), limit) + 1;
  }
  const uint64_t codes = values + (key.nulls.empty() ? 0 : 1);
  if (codes == 1) return combinations;
  if (codes * combinations > limit) return 0;
  if (combinations == 1) combined_.assign(rows.size(), 0);
  if (key.IsDictionary() && key.nulls.empty() && IsContiguous(rows)) {
    simd::AddWeighted(key.codes.data() + rows[0], combinations, rows.size(), combined_.data());
  } else if (key.IsDictionary()) {
    AddCodes<uint16_t>(key.codes.data(), 0, key.nulls, values, rows, combinations,
                       combined_.data());
  } else {
    AddCodes(key.integers.data(), base, key.nulls, values, rows, combinations, combined_.data());
  }
  return codes * combinations;
}

}  // namespace columnar
