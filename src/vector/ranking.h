#pragma once

#include <cstdint>
#include <optional>

#include "vector/expression.h"

namespace columnar {

// Maps values to integers so that a value which sorts earlier never has a greater rank. Different
// values may share a rank: bytes are ranked by their first eight.
class Ranking {
 public:
  static constexpr int64_t kFirst = INT64_MIN;
  static constexpr int64_t kLast = INT64_MAX;

  Ranking(ValueKind kind, bool descending, bool nulls_first)
      : kind_(kind), flip_(descending ? -1 : 0), null_rank_(nulls_first ? kFirst : kLast) {}

  // Sets ranks[row] for each of `rows`, and returns the least.
  int64_t Rank(const Column& column, Rows rows, Buffer<int64_t>& ranks) const;

  // No value in the zone has a lower rank.
  int64_t LeastIn(const std::optional<Zone>& zone) const;

 private:
  template <typename T>
  int64_t RankAs(const Column& column, Rows rows, int64_t* ranks) const;

  ValueKind kind_;
  int64_t flip_;
  int64_t null_rank_;
};

// Tracks a rank that the best `count` of those offered do not exceed.
class RankCutoff {
 public:
  explicit RankCutoff(size_t count) : count_(count) {}

  void Offer(const Buffer<int64_t>& ranks, Rows rows);
  // Makes value() the least that it can be.
  void Tighten();

  // Ranking::kLast until `count` ranks have been offered.
  int64_t value() const { return value_; }

 private:
  size_t count_;
  int64_t value_ = Ranking::kLast;
  Buffer<int64_t> best_;
};

}  // namespace columnar
