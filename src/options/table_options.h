#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "pg/postgres.h"

namespace columnar {

// A columnar table's options, with defaults applied and column names resolved.
struct TableOptions {
  enum class Compression { kNone, kLz4, kZstd };
  enum class CompactionPolicy { kTimeSeries, kSizeBased };
  enum class GroupCommit { kOff, kSync, kAsync };
  // What an integer time column counts, since 1970.
  enum class TimeUnit { kSeconds, kMilliseconds, kMicroseconds, kNanoseconds };
  struct OrderKey {
    AttrNumber attribute = InvalidAttrNumber;
    bool descending = false;
    bool nulls_first = false;
  };

  // A timestamp, timestamptz, date, integer or bigint column, or InvalidAttrNumber.
  AttrNumber time_column = InvalidAttrNumber;
  std::optional<TimeUnit> time_unit;
  std::vector<OrderKey> order_by;
  // Windows are this wide, and one starts at PostgreSQL's epoch, 2000-01-01 00:00 UTC.
  int64_t partition_interval_us = USECS_PER_DAY;
  std::optional<Interval> retention;
  std::optional<int64_t> retention_bytes;
  Compression compression = Compression::kZstd;
  int compression_level = 0;  // 0 leaves it to the codec
  std::vector<AttrNumber> bloom_filter_columns;
  int variant_max_subcolumns = 2048;
  CompactionPolicy compaction_policy = CompactionPolicy::kTimeSeries;
  int64_t compaction_goal_bytes = int64_t{1} << 30;
  int compaction_segment_threshold = 1000;
  int64_t compaction_time_threshold_us = USECS_PER_HOUR;
  GroupCommit group_commit_mode = GroupCommit::kSync;
  int64_t group_commit_interval_us = 10 * USECS_PER_SEC;
  int64_t group_commit_bytes = int64_t{128} << 20;
};

// Throws rather than jumps.
TableOptions OptionsOf(Relation table);

}  // namespace columnar
