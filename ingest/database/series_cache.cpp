#include "ingest/database/series_cache.h"

#include <utility>

namespace columnar::ingest {

SeriesCache::Entry& SeriesCache::SlotOf(Fingerprint fingerprint) {
  for (size_t at = fingerprint.low;; ++at) {
    Entry& slot = slots_[at & (slots_.size() - 1)];
    if (slot.id == 0 || slot.fingerprint == fingerprint) return slot;
  }
}

std::vector<int64_t> SeriesCache::Find(const std::string& version, const Samples& samples) {
  std::vector<int64_t> ids(samples.series_count());
  const std::lock_guard lock(mutex_);
  if (version != version_) {
    version_ = version;
    slots_ = std::vector<Entry>(16);
    size_ = 0;
  }
  constexpr size_t kAhead = 8;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (i + kAhead < ids.size()) __builtin_prefetch(&HomeOf(samples.fingerprint(i + kAhead)));
    ids[i] = SlotOf(samples.fingerprint(i)).id;
  }
  return ids;
}

bool SeriesCache::MakeRoom() {
  if (size_ < slots_.size() / 4 * 3) return true;
  if (slots_.size() >= most_slots_) return false;
  for (const Entry& entry : std::exchange(slots_, std::vector<Entry>(2 * slots_.size()))) {
    if (entry.id != 0) SlotOf(entry.fingerprint) = entry;
  }
  return true;
}

void SeriesCache::Add(const std::string& version, std::span<const Entry> entries) {
  const std::lock_guard lock(mutex_);
  if (version != version_) return;
  for (const Entry& entry : entries) {
    if (SlotOf(entry.fingerprint).id != 0) continue;
    if (MakeRoom()) {
      SlotOf(entry.fingerprint) = entry;
      ++size_;
    } else if (Entry& home = HomeOf(entry.fingerprint); home.id != 0) {
      home = entry;  // No slot becomes empty, so every other entry is still found.
    }
  }
}

size_t SeriesCache::size() const {
  const std::lock_guard lock(mutex_);
  return size_;
}

}  // namespace columnar::ingest
