#pragma once

#include <condition_variable>
#include <mutex>

#include "ingest/database/connection.h"

// What bounds the receiver's memory and work. Each throws a Refusal that senders retry.
namespace columnar::ingest {

// The bytes that requests hold while they arrive and while they wait for the database.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t bytes) : limit_(bytes) {}

  class Lease {
   public:
    explicit Lease(MemoryBudget& budget) : budget_(budget) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    // Only the other leases count against the limit, or a large request might never get through.
    void Resize(size_t bytes);

   private:
    MemoryBudget& budget_;
    size_t bytes_ = 0;
  };

  size_t held() const;

 private:
  const size_t limit_;
  mutable std::mutex mutex_;
  size_t held_ = 0;
};

// Lets a few threads at a time do something.
class Turns {
 public:
  Turns(size_t at_once, Clock::duration patience) : free_(at_once), patience_(patience) {}

  class Turn {
   public:
    explicit Turn(Turns& turns);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Turns& turns_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  size_t free_;
  const Clock::duration patience_;
};

}  // namespace columnar::ingest
