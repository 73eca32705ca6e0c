#pragma once

#include <map>
#include <span>

#include "ingest/database/connection.h"
#include "ingest/database/series_cache.h"
#include "ingest/database/table.h"
#include "ingest/records/batch.h"

namespace columnar::ingest {

// A connection that writes batches. After a DatabaseError that is not about rows, drop it.
class Session {
 public:
  Session(const ConnectionOptions& options, Clock::time_point deadline, SeriesCache& cache)
      : connection_(options, deadline), cache_(cache) {}

  // All in one transaction. They must be of one signal.
  void Commit(std::span<Batch* const> batches, Clock::time_point deadline);
  // Leaves out the rows that the table refuses, and notes them in the batch.
  void CommitWhatFits(Batch& batch, Clock::time_point deadline);

  // Whether the last call may have committed, even if it failed.
  bool has_sent_commit() const { return has_sent_commit_; }

 private:
  template <typename Write>
  void InTransaction(std::span<Batch* const> batches, Clock::time_point deadline,
                     const Write& write);
  void CopyWhatFits(const Table& table, const CopyRows& rows, size_t first, size_t end,
                    Batch& batch);

  Connection connection_;
  SeriesCache& cache_;
  std::map<Signal, Table> tables_;
  bool has_sent_commit_ = false;
};

}  // namespace columnar::ingest
