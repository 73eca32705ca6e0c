#include "pg/threads.h"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "base/team.h"
#include "pg/guard.h"
#include "pg/hooks.h"

namespace columnar::pg {
namespace {

std::atomic<unsigned>* helper_threads = nullptr;

// An exit does not unwind, and frees what the helpers are working on. Other callbacks may come
// before this one and abort the transaction, so a FATAL error stops the helpers while it is being
// reported.
void StopHelpersAtExit(int /*code*/, Datum /*argument*/) { Team::AbandonRun(); }

void StopHelpersIfFatal(void* /*argument*/) {
  if (geterrcode() == ERRCODE_OUT_OF_MEMORY) return;
  MemoryContext reporting = MemoryContextSwitchTo(TopMemoryContext);
  ErrorData* error = CopyErrorData();
  const bool is_fatal = error->elevel >= FATAL;
  FreeErrorData(error);
  MemoryContextSwitchTo(reporting);
  if (is_fatal) Team::AbandonRun();
}

ErrorContextCallback fatal_watch = {nullptr, StopHelpersIfFatal, nullptr};

void GiveHelpersBack(unsigned taken) {
  *helper_threads -= taken;
  if (error_context_stack == &fatal_watch) error_context_stack = fatal_watch.previous;
}

unsigned TakeHelpers(unsigned wanted) {
  static bool stops_at_exit = false;
  if (!stops_at_exit) Call([] { before_shmem_exit(StopHelpersAtExit, 0); });
  stops_at_exit = true;
  unsigned busy = *helper_threads;
  unsigned taken = 0;
  do {
    taken = std::min<unsigned>(wanted, std::max(max_parallel_workers - static_cast<int>(busy), 0));
  } while (taken > 0 && !helper_threads->compare_exchange_weak(busy, busy + taken));
  if (taken > 0) fatal_watch.previous = std::exchange(error_context_stack, &fatal_watch);
  return taken;
}

void AttachHelperCount(LWLockPadded* /*locks*/) {
  bool was_found = false;
  void* memory = ShmemInitStruct("columnar threads", sizeof *helper_threads, &was_found);
  helper_threads = was_found ? static_cast<std::atomic<unsigned>*>(memory)
                             : new (memory) std::atomic<unsigned>(0);
}

}  // namespace

void InitThreads() {
  ReserveSharedMemory(
      {"columnar threads", 0, []() -> Size { return sizeof *helper_threads; }, AttachHelperCount});
  thread_allowance = {TakeHelpers, GiveHelpersBack};
}

unsigned LanesWithHelpers(int helpers) {
  static const int cores = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  }();
  // Setting this to zero is how one asks PostgreSQL for all the parallelism that is allowed.
  const int most = min_parallel_table_scan_size == 0 ? max_parallel_workers
                                                     : std::min(max_parallel_workers, cores - 1);
  return IsParallelWorker() ? 1 : 1 + std::min(helpers, most);
}

}  // namespace columnar::pg
