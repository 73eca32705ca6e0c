#include "ingest/load/content_hash.h"

#include <xxhash.h>

namespace columnar::ingest {

ContentHash::ContentHash() : state_(XXH3_createState()) {
  if (state_ == nullptr) throw std::bad_alloc();
  XXH3_64bits_reset(state_);
}

ContentHash::ContentHash(const ContentHash& other) : ContentHash() { *this = other; }

ContentHash& ContentHash::operator=(const ContentHash& other) {
  if (this == &other) return *this;
  XXH3_copyState(state_, other.state_);
  bytes_ = other.bytes_;
  return *this;
}

ContentHash::~ContentHash() { XXH3_freeState(state_); }

int64_t ContentHash::Of(std::string_view bytes) {
  return static_cast<int64_t>(XXH3_64bits(bytes.data(), bytes.size()));
}

void ContentHash::Add(std::string_view bytes) {
  XXH3_64bits_update(state_, bytes.data(), bytes.size());
  bytes_ += bytes.size();
}

int64_t ContentHash::value() const { return static_cast<int64_t>(XXH3_64bits_digest(state_)); }

}  // namespace columnar::ingest
