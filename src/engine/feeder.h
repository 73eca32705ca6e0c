#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/host_thread.h"
#include "engine/operator.h"

namespace columnar {

// Hands lanes the tasks that only the host can make, such as blocks read from PostgreSQL's buffers.
// The host makes some ahead each time that it takes one itself, so helpers seldom wait for it.
template <typename Task>
class Feeder {
 public:
  // `make` fills a task, which may have been used before, and returns false at the end.
  Feeder(std::function<bool(Task& task)> make, unsigned tasks_of_helper)
      : make_(std::move(make)), tasks_of_helper_(tasks_of_helper) {}

  // On the host, for each stream.
  void AddTaker() { ++takers_; }
  bool is_shared() const { return takers_ > 1; }

  // Exchanges a lane's last task, if it has one, for the next.
  bool Take(std::unique_ptr<Task>& task) {
    if (task) {
      const std::lock_guard lock(mutex_);
      used_.push_back(std::move(task));
    }
    Team::ServeHelpers();
    for (bool refills = IsHostThread();; refills = true) {
      if (refills) RunOnHost([this] { Refill(); });
      const std::lock_guard lock(mutex_);
      if (!ready_.empty()) {
        task = std::move(ready_.front());
        ready_.pop_front();
        return true;
      }
      if (has_ended_) {
        used_.clear();
        return false;
      }
    }
  }

 private:
  void Refill() {
    std::unique_lock lock(mutex_);
    // The bound keeps a host that is outrun from never getting back to its own lane.
    const size_t wanted = 1 + size_t{tasks_of_helper_} * (takers_ - 1);
    for (size_t made = 0; !has_ended_ && ready_.size() < wanted && made < 2 * wanted; ++made) {
      std::unique_ptr<Task> task =
          used_.empty() ? std::make_unique<Task>() : std::move(used_.back());
      if (!used_.empty()) used_.pop_back();
      lock.unlock();
      const bool is_made = make_(*task);
      lock.lock();
      has_ended_ = !is_made;
      if (is_made) ready_.push_back(std::move(task));
    }
  }

  std::function<bool(Task&)> make_;
  unsigned tasks_of_helper_;
  unsigned takers_ = 0;
  std::mutex mutex_;
  std::deque<std::unique_ptr<Task>> ready_;
  std::vector<std::unique_ptr<Task>> used_;
  bool has_ended_ = false;
};

// A task that is simply rows, and the stream of such tasks.
struct FedRows {
  OwnedBatch batch;
  uint32_t rows = 0;
  uint64_t sequence = 0;
};

class FedStream final : public Stream {
 public:
  explicit FedStream(Feeder<FedRows>& feeder) : feeder_(feeder) { feeder.AddTaker(); }

  bool Next(Slice& slice) override {
    if (!feeder_.Take(task_)) return false;
    task_->batch.Offer(task_->rows, task_->sequence, slice);
    return true;
  }

 private:
  Feeder<FedRows>& feeder_;
  std::unique_ptr<FedRows> task_;
};

}  // namespace columnar
