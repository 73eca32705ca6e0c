#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace columnar {

// Set by the host program, to share the machine's cores among its processes.
struct ThreadAllowance {
  unsigned (*take)(unsigned wanted) = [](unsigned wanted) { return wanted; };
  void (*give_back)(unsigned taken) = [](unsigned /*taken*/) {};
};
inline ThreadAllowance thread_allowance;

// The host thread and some helpers, which work only while the host is inside Run. Work is split
// into "lanes", each with state of its own, that never wait for each other. So any number of
// threads can run them, and the host does alone when there is no helper to be had.
class Team {
 public:
  explicit Team(unsigned lanes) : lanes_(lanes) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  unsigned lanes() const { return lanes_; }
  // The most threads that have worked at once, the host included.
  unsigned most_threads() const { return most_threads_; }

  // Calls `body` once for each lane. After a failure it stops the others, waits, and rethrows.
  void Run(const std::function<void(unsigned lane)>& body);
  // Calls `body` once for each index below `count`, which are begun in order.
  void ForEach(size_t count, const std::function<void(unsigned lane, size_t index)>& body);

  // Does what helpers have asked through RunOnHost. A body calls it between batches, where it holds
  // no lock, and it does nothing on a helper.
  static void ServeHelpers();
  // For a host that is about to exit from inside Run without unwinding.
  static void AbandonRun();

 private:
  friend class TeamMember;
  struct Request {
    void (*work)(void*);
    void* argument;
    std::atomic<bool> is_done = false;
  };

  void StartThreads(unsigned helpers);
  void HelperMain();
  void RunUnclaimedLanes();
  void Serve();
  void Ask(Request& request);
  void AwaitHelpers();
  void Fail(bool overrides);
  void StopAndWait();

  unsigned lanes_;
  unsigned most_threads_ = 1;
  std::vector<std::thread> threads_;
  unsigned allowed_ = 0;
  bool is_serving_ = false;
  const std::function<void(unsigned)>* body_ = nullptr;
  std::atomic<unsigned> next_lane_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> has_requests_ = false;

  std::mutex mutex_;  // guards the rest
  std::condition_variable wake_helpers_;
  std::condition_variable wake_host_;
  std::vector<Request*> requests_;
  unsigned vacancies_ = 0;  // helpers that may still join this run
  std::atomic<unsigned> working_ = 0;
  bool refuses_requests_ = false;
  bool is_ending_ = false;
  std::exception_ptr failure_;
};

}  // namespace columnar
