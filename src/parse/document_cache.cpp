#include "parse/document_cache.h"

#include <utility>

#include "base/checksum.h"

namespace columnar {
namespace {

constexpr size_t kCachedDocuments = 1024;
constexpr size_t kMaxCachedBytes = 1024;
// A small load would spend more on making the cache than it saves.
constexpr size_t kLookupsBeforeCaching = 256;

}  // namespace

const std::string* DocumentCache::Find(std::string_view input) {
  vacancy_ = nullptr;
  if (input.empty() || input.size() > kMaxCachedBytes || ++lookups_ < kLookupsBeforeCaching) {
    return nullptr;
  }
  if (entries_.empty()) entries_.resize(kCachedDocuments);
  const uint64_t hash = StableHash(input);
  Entry& entry = entries_[hash % kCachedDocuments];
  if (entry.hash == hash && entry.input == input) return &entry.document;
  // Only at its second miss, so that documents which never repeat evict nothing.
  if (std::exchange(entry.missed_hash, hash) == hash) vacancy_ = &entry;
  return nullptr;
}

void DocumentCache::Offer(std::string_view input, std::string_view document) {
  if (vacancy_ == nullptr || document.size() > kMaxCachedBytes) return;
  vacancy_->hash = vacancy_->missed_hash;
  vacancy_->input = input;
  vacancy_->document = document;
}

}  // namespace columnar
