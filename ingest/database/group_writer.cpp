#include "ingest/database/group_writer.h"

#include <algorithm>

namespace columnar::ingest {
namespace {

constexpr size_t kLargestGroupBytes = size_t{32} << 20;
// Added to the patience, so that a large request does not fail every time that it is sent.
constexpr size_t kSlowestBytesASecond = size_t{1} << 20;

}  // namespace

void GroupWriter::Write(Batch& batch) {
  if (batch.size() == 0) return;
  Job job{&batch};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&job);
  const bool has_turn = changed_.wait_for(lock, context_.patience, [&] {
    return job.state != Job::State::kWaiting ||
           (busy_ < context_.connections && waiting_.front() == &job);
  });
  if (!has_turn) {
    waiting_.remove(&job);
    changed_.notify_all();
    throw DatabaseError("53000", "the database is not keeping up");
  }
  if (job.state == Job::State::kWaiting) {
    const std::vector<Job*> group = TakeGroupOf(job);
    std::unique_ptr<Session> session;
    if (!idle_.empty()) {
      session = std::move(idle_.back());
      idle_.pop_back();
    }
    ++busy_;
    if (!waiting_.empty()) changed_.notify_all();
    lock.unlock();
    WriteGroup(group, session);
    lock.lock();
    --busy_;
    for (Job* member : group) member->state = Job::State::kDone;
    changed_.notify_all();
    if (session) idle_.push_back(std::move(session));
  }
  changed_.wait(lock, [&] { return job.state == Job::State::kDone; });
  if (!job.is_committed) std::rethrow_exception(job.failure);
}

// Of one signal, so that trouble with one table does not fail the requests for another.
std::vector<GroupWriter::Job*> GroupWriter::TakeGroupOf(Job& leader) {
  std::vector<Job*> group;
  size_t bytes = 0;
  waiting_.remove_if([&](Job* job) {
    const bool joins = job == &leader || (job->batch->signal == leader.batch->signal &&
                                          bytes + job->batch->bytes() <= kLargestGroupBytes);
    if (!joins) return false;
    bytes += job->batch->bytes();
    job->state = Job::State::kTaken;
    group.push_back(job);
    return true;
  });
  return group;
}

void GroupWriter::WriteGroup(const std::vector<Job*>& group, std::unique_ptr<Session>& session) {
  size_t bytes = 0;
  for (const Job* job : group) bytes += job->batch->bytes();
  const Clock::time_point deadline =
      Clock::now() + context_.patience + std::chrono::seconds(bytes / kSlowestBytesASecond);
  try {
    if (session) {
      try {
        return CommitGroup(group, *session, deadline);
      } catch (const DatabaseError&) {
        // The server may have restarted, or a table changed, while the session was idle.
        const bool has_begun = std::ranges::any_of(group, [](const Job* job) {
          return job->is_committed || !job->batch->refused_rows.empty();
        });
        if (session->has_sent_commit() || has_begun || Clock::now() >= deadline) throw;
      }
    }
    session = std::make_unique<Session>(options_, deadline, context_.series);
    CommitGroup(group, *session, deadline);
  } catch (...) {
    session.reset();
    for (Job* job : group) job->failure = std::current_exception();
  }
}

void GroupWriter::CommitGroup(const std::vector<Job*>& group, Session& session,
                              Clock::time_point deadline) {
  std::vector<Batch*> batches;
  batches.reserve(group.size());
  for (const Job* job : group) batches.push_back(job->batch);
  try {
    session.Commit(batches, deadline);
    ++context_.commits;
    for (Job* job : group) job->is_committed = true;
    return;
  } catch (const DatabaseError& error) {
    if (!error.is_about_rows()) throw;
  }
  for (Job* job : group) {
    try {
      // Finding each of many bad rows takes a few round trips.
      const auto extra = std::chrono::milliseconds(2 * job->batch->size());
      session.CommitWhatFits(*job->batch,
                             std::max(deadline, Clock::now() + context_.patience) + extra);
      ++context_.commits;
      job->is_committed = true;
    } catch (const DatabaseError& error) {
      if (!error.is_about_rows()) throw;
      job->failure = std::current_exception();
    }
  }
}

}  // namespace columnar::ingest
