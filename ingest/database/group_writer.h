#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <list>
#include <memory>
#include <mutex>

#include "ingest/database/session.h"

namespace columnar::ingest {

// What the writers of all roles have in common.
struct WriteContext {
  size_t connections = 2;  // For each role.
  Clock::duration patience = std::chrono::seconds(10);
  SeriesCache series;
  std::atomic<uint64_t> commits = 0;
};

// Writes the batches of many threads as one role. A thread that finds a free connection also
// commits the batches that are waiting, so a commit is shared exactly when there is a queue.
class GroupWriter {
 public:
  GroupWriter(ConnectionOptions options, WriteContext& context)
      : options_(std::move(options)), context_(context) {}

  // Returns after the commit. Throws DatabaseError.
  void Write(Batch& batch);

  const ConnectionOptions& options() const { return options_; }

 private:
  struct Job {
    enum class State : uint8_t { kWaiting, kTaken, kDone };

    Batch* batch;
    State state = State::kWaiting;
    bool is_committed = false;
    std::exception_ptr failure = nullptr;
  };

  std::vector<Job*> TakeGroupOf(Job& leader);
  void WriteGroup(const std::vector<Job*>& group, std::unique_ptr<Session>& session);
  void CommitGroup(const std::vector<Job*>& group, Session& session, Clock::time_point deadline);

  const ConnectionOptions options_;
  WriteContext& context_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Job*> waiting_;
  std::vector<std::unique_ptr<Session>> idle_;
  size_t busy_ = 0;
};

}  // namespace columnar::ingest
