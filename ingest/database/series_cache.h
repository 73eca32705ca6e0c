#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "ingest/records/samples.h"

namespace columnar::ingest {

// The ids of committed series, for all threads. An id holds only within one version of the table
// of series, so the cache forgets all when it is given another.
class SeriesCache {
 public:
  struct Entry {
    Fingerprint fingerprint;
    int64_t id = 0;  // 0 is none.
  };

  // 200 MB, for six million series. Past that a new series takes the place of another.
  static constexpr size_t kMostSlots = size_t{1} << 23;

  explicit SeriesCache(size_t most_slots = kMostSlots) : most_slots_(most_slots) {}

  // An id for each series, or 0.
  std::vector<int64_t> Find(const std::string& version, const Samples& samples);
  void Add(const std::string& version, std::span<const Entry> entries);
  size_t size() const;

 private:
  // The entry, or the empty slot where it would go.
  Entry& SlotOf(Fingerprint fingerprint);
  Entry& HomeOf(Fingerprint fingerprint) { return slots_[fingerprint.low & (slots_.size() - 1)]; }
  bool MakeRoom();

  const size_t most_slots_;
  mutable std::mutex mutex_;
  std::string version_;
  std::vector<Entry> slots_ = std::vector<Entry>(16);
  size_t size_ = 0;
};

}  // namespace columnar::ingest
