#include "vector/ranking.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "vector/column_access.h"

namespace columnar {
namespace {

int64_t AscendingRank(int64_t value) { return value; }

int64_t AscendingRank(double value) {
  if (std::isnan(value)) return INT64_MAX;
  const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

int64_t AscendingRank(std::string_view value) {
  uint64_t prefix = 0;
  for (size_t i = 0; i < sizeof prefix; ++i) {
    prefix = prefix << 8 | (i < value.size() ? static_cast<uint8_t>(value[i]) : 0);
  }
  return static_cast<int64_t>(prefix) ^ INT64_MIN;
}

}  // namespace

template <typename T>
int64_t Ranking::RankAs(const Column& column, Rows rows, int64_t* ranks) const {
  int64_t least = kLast;
  for (const uint16_t row : rows) {
    const int64_t rank = AscendingRank(EntryValue<T>(column, column.EntryOf(row))) ^ flip_;
    ranks[row] = column.IsNull(row) ? null_rank_ : rank;
    least = std::min(least, ranks[row]);
  }
  return least;
}

int64_t Ranking::Rank(const Column& column, Rows rows, Buffer<int64_t>& ranks) const {
  ranks.resize(column.rows);
  if (IsBytes(kind_)) return RankAs<std::string_view>(column, rows, ranks.data());
  if (IsFloat(kind_)) return RankAs<double>(column, rows, ranks.data());
  return RankAs<int64_t>(column, rows, ranks.data());
}

int64_t Ranking::LeastIn(const std::optional<Zone>& zone) const {
  if (!zone) return kFirst;
  if (!zone->has_values) return null_rank_;
  const BlockStatistics& bounds = zone->values;
  if (!bounds.has_bounds || (zone->has_nulls && null_rank_ == kFirst)) return kFirst;
  const bool descending = flip_ != 0;
  if (IsBytes(kind_)) {
    return AscendingRank((descending ? bounds.max_bytes : bounds.min_bytes).view()) ^ flip_;
  }
  if (IsFloat(kind_))
    return AscendingRank(descending ? bounds.max_float : bounds.min_float) ^ flip_;
  return (descending ? bounds.max_integer : bounds.min_integer) ^ flip_;
}

void RankCutoff::Offer(const Buffer<int64_t>& ranks, Rows rows) {
  const size_t held = best_.size();
  best_.resize(held + rows.size());
  int64_t* out = best_.data() + held;
  const int64_t cutoff = value_;
  for (const uint16_t row : rows) {
    *out = ranks[row];
    out += ranks[row] < cutoff ? 1 : 0;
  }
  best_.resize(out - best_.data());
  // Selecting again only after a quarter more have come keeps the whole work linear.
  if (value_ == Ranking::kLast || best_.size() > count_ + count_ / 4) Tighten();
}

void RankCutoff::Tighten() {
  if (best_.size() < count_) return;
  std::nth_element(best_.begin(), best_.begin() + count_ - 1, best_.end());
  best_.resize(count_);
  value_ = best_.back();
}

}  // namespace columnar
