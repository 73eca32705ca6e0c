#pragma once

#include <span>
#include <string>
#include <vector>

#include "ingest/database/connection.h"
#include "ingest/database/series_cache.h"

namespace columnar::ingest {

// Gives the samples of one transaction their series' ids, and inserts the series that are new.
class SeriesIds {
 public:
  SeriesIds(Connection& connection, const std::string& schema, SeriesCache& cache,
            std::span<const Samples* const> all_samples);

  std::span<const int64_t> Of(size_t samples_index) const { return ids_[samples_index]; }
  // Only once the transaction has committed.
  void Remember() { cache_.Add(version_, learned_); }

 private:
  SeriesCache& cache_;
  std::string version_;
  std::vector<std::vector<int64_t>> ids_;
  std::vector<SeriesCache::Entry> learned_;
};

}  // namespace columnar::ingest
