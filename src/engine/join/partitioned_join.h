#pragma once

#include "engine/join/prober.h"

namespace columnar {

// Both sides of a join, partitioned alike, for when the build side does not fit in memory.
struct JoinPartitions {
  std::shared_ptr<RowStore> build;
  std::shared_ptr<RowStore> probe;
  std::atomic<unsigned> next = 0;
  size_t lane_bytes = 0;  // for a lane's table, and as much again for splitting further
};

// Joins one partition after another, and shares them with the other streams.
StreamPtr OpenPartitionedJoin(const EngineContext& context, OperatorUsage& usage,
                              const JoinSpec& spec, const std::vector<ValueKind>& kinds,
                              JoinPartitions& partitions, unsigned lane);

// Adds rows by the hash of their first `keys` columns.
void AddByJoinKeys(RowStore& store, unsigned lane, const Slice& slice, size_t keys, unsigned depth);

}  // namespace columnar
