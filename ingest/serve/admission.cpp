#include "ingest/serve/admission.h"

#include "ingest/records/refusal.h"

namespace columnar::ingest {

MemoryBudget::Lease::~Lease() {
  const std::lock_guard lock(budget_.mutex_);
  budget_.held_ -= bytes_;
}

void MemoryBudget::Lease::Resize(size_t bytes) {
  const std::lock_guard lock(budget_.mutex_);
  const size_t others = budget_.held_ - bytes_;
  if (bytes > bytes_ && others >= budget_.limit_) {
    throw Refusal(Status::kUnavailable, "too much is waiting for the database");
  }
  bytes_ = bytes;
  budget_.held_ = others + bytes;
}

size_t MemoryBudget::held() const {
  const std::lock_guard lock(mutex_);
  return held_;
}

Turns::Turn::Turn(Turns& turns) : turns_(turns) {
  std::unique_lock lock(turns.mutex_);
  if (!turns.freed_.wait_for(lock, turns.patience_, [&] { return turns.free_ > 0; })) {
    throw Refusal(Status::kUnavailable, "too many requests are waiting");
  }
  --turns.free_;
}

Turns::Turn::~Turn() {
  const std::lock_guard lock(turns_.mutex_);
  ++turns_.free_;
  turns_.freed_.notify_one();
}

}  // namespace columnar::ingest
