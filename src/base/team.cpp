#include "base/team.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <utility>

#include "base/assertion.h"
#include "base/cancel.h"
#include "base/host_thread.h"

namespace columnar {
namespace {

// Unwinds a lane after another has failed.
struct Stopped {};

Team* running_team = nullptr;
thread_local Team* team_of_helper = nullptr;

// Sleeping and waking costs more than most waits last.
template <typename Done>
bool SpinUntil(Done&& done) {
  constexpr auto kLongestSpin = std::chrono::microseconds(200);
  const auto end = std::chrono::steady_clock::now() + kLongestSpin;
  while (!done()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::yield();
  }
  return true;
}

}  // namespace

class TeamMember {
 public:
  static void CheckForCancel() {
    Team* team = team_of_helper;
    if (team == nullptr) {
      if (cancel_check != nullptr) cancel_check();
      // What the host does for a helper may be deep in PostgreSQL, and is left to finish.
      team = running_team;
      if (team == nullptr || team->is_serving_) return;
    }
    if (team->is_stopping_.load(std::memory_order_relaxed)) throw Stopped();
  }

  static void AskHost(void (*work)(void*), void* argument) {
    if (team_of_helper != nullptr) {
      Team::Request request{work, argument};
      return team_of_helper->Ask(request);
    }
    Team* team = running_team;
    if (team == nullptr || team->is_serving_) return work(argument);
    // No helper's request may be served in the middle of the host's own.
    team->is_serving_ = true;
    work(argument);
    team->is_serving_ = false;
  }
};

bool IsHostThread() { return team_of_helper == nullptr; }
void CheckForCancel() { TeamMember::CheckForCancel(); }
void internal::AskHost(void (*work)(void*), void* argument) { TeamMember::AskHost(work, argument); }

Team::~Team() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  wake_helpers_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Team::StartThreads(unsigned helpers) {
  if (threads_.size() >= helpers) return;
  threads_.reserve(helpers);
  // Threads inherit the mask, and every signal must reach the host.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    while (threads_.size() < helpers) threads_.emplace_back([this] { HelperMain(); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Team::Run(const std::function<void(unsigned)>& body) {
  // A team inside another's work would exceed the limit on a query's threads.
  const bool is_alone = lanes_ == 1 || !IsHostThread() || running_team != nullptr;
  if (is_alone || (allowed_ = thread_allowance.take(lanes_ - 1)) == 0) {
    for (unsigned lane = 0; lane < lanes_; ++lane) body(lane);
    return;
  }
  running_team = this;
  body_ = &body;
  next_lane_ = 1;
  is_stopping_ = false;
  try {
    StartThreads(allowed_);
    {
      const std::lock_guard lock(mutex_);
      vacancies_ = std::min<size_t>(allowed_, threads_.size());
      most_threads_ = std::max(most_threads_, vacancies_ + 1);
    }
    wake_helpers_.notify_all();
    body(0);
    RunUnclaimedLanes();
    AwaitHelpers();
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the cause is in failure_.
  } catch (...) {
    // PostgreSQL must hear of its own error, whatever else went wrong.
    Fail(true);
  }
  StopAndWait();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::ForEach(size_t count, const std::function<void(unsigned, size_t)>& body) {
  if (count == 1) return body(0, 0);
  if (count == 0) return;
  std::atomic<size_t> next = 0;
  Run([&](unsigned lane) {
    for (size_t index = next++; index < count; index = next++) {
      ServeHelpers();
      CheckForCancel();
      body(lane, index);
    }
  });
}

void Team::RunUnclaimedLanes() {
  for (unsigned lane = next_lane_++; lane < lanes_ && !is_stopping_; lane = next_lane_++) {
    (*body_)(lane);
  }
}

void Team::HelperMain() {
  team_of_helper = this;
  std::unique_lock lock(mutex_);
  while (true) {
    wake_helpers_.wait(lock, [this] { return is_ending_ || vacancies_ > 0; });
    if (is_ending_) return;
    --vacancies_;
    ++working_;
    lock.unlock();
    try {
      RunUnclaimedLanes();
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the cause is in failure_.
    } catch (...) {
      Fail(false);
    }
    lock.lock();
    --working_;
    wake_host_.notify_one();
  }
}

void Team::Fail(bool overrides) {
  const std::lock_guard lock(mutex_);
  if (!failure_ || overrides) failure_ = std::current_exception();
  is_stopping_ = true;
}

void Team::Ask(Request& request) {
  std::unique_lock lock(mutex_);
  if (is_stopping_) throw Stopped();
  requests_.push_back(&request);
  has_requests_ = true;
  lock.unlock();
  wake_host_.notify_one();
  if (SpinUntil([&] { return request.is_done.load(); })) return;
  lock.lock();
  // The request must outlive the host's use of it, so only the host ends this wait.
  wake_helpers_.wait(lock, [&] { return request.is_done || refuses_requests_; });
  if (!request.is_done) throw Stopped();
}

void Team::ServeHelpers() {
  if (IsHostThread() && running_team != nullptr) running_team->Serve();
}

void Team::Serve() {
  while (has_requests_.load(std::memory_order_relaxed) && !is_serving_) {
    std::unique_lock lock(mutex_);
    Request* request = requests_.front();
    requests_.erase(requests_.begin());
    has_requests_ = !requests_.empty();
    lock.unlock();
    is_serving_ = true;
    request->work(request->argument);
    is_serving_ = false;
    lock.lock();
    request->is_done = true;
    wake_helpers_.notify_all();
  }
}

void Team::AwaitHelpers() {
  constexpr auto kCancelDelay = std::chrono::milliseconds(10);
  const auto needs_host = [this] { return working_ == 0 || has_requests_; };
  while (true) {
    Serve();
    CheckForCancel();
    SpinUntil(needs_host);
    std::unique_lock lock(mutex_);
    vacancies_ = 0;
    wake_host_.wait_for(lock, kCancelDelay, needs_host);
    if (working_ == 0) return;
  }
}

void Team::StopAndWait() {
  COLUMNAR_ASSERT(running_team == this);
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  vacancies_ = 0;
  requests_.clear();
  has_requests_ = false;
  is_serving_ = false;
  refuses_requests_ = true;
  wake_helpers_.notify_all();
  wake_host_.wait(lock, [this] { return working_ == 0; });
  refuses_requests_ = false;
  running_team = nullptr;
  thread_allowance.give_back(std::exchange(allowed_, 0));
}

void Team::AbandonRun() {
  if (running_team != nullptr) running_team->StopAndWait();
}

}  // namespace columnar
