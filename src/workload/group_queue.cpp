#include "workload/group_queue.h"

#include <algorithm>
#include <span>

#include "pg/guard.h"
#include "workload/activity.h"
#include "workload/definitions.h"

namespace columnar::workload {
namespace {

// A freed slot wakes the next in line. This is only how soon it notices that the group was altered.
constexpr long kRecheckMilliseconds = 200;

struct Ticket {
  PGPROC* process;
  int pid;
  Oid database;
  int64_t group_id;
  bool running;
};

// The statements of all limited groups, running or waiting, in order of arrival.
int* ticket_count = nullptr;
Ticket* ticket_array = nullptr;
LWLock* ticket_lock = nullptr;
bool has_ticket = false;

std::span<Ticket> Tickets() { return {ticket_array, static_cast<size_t>(*ticket_count)}; }

Ticket* OwnTicket() { return &*std::ranges::find(Tickets(), MyProc, &Ticket::process); }

struct Limits {
  int max_concurrency;
  int timeout_ms;
};

struct Line {
  int running = 0;
  int waiting_ahead = 0;
  PGPROC* first_other_waiter = nullptr;

  bool HasRoom(int max_concurrency) const {
    return max_concurrency == 0 || running + waiting_ahead < max_concurrency;
  }
};

Line SurveyLine(int64_t group_id) {
  Line line;
  bool ahead = true;
  for (const Ticket& ticket : Tickets()) {
    if (ticket.group_id != group_id || ticket.database != MyDatabaseId) continue;
    if (ticket.process == MyProc) {
      ahead = false;
    } else if (ticket.running) {
      ++line.running;
    } else {
      line.waiting_ahead += ahead;
      if (line.first_other_waiter == nullptr) line.first_other_waiter = ticket.process;
    }
  }
  return line;
}

void WakeNext(const Line& line) {
  if (line.first_other_waiter != nullptr) SetLatch(&line.first_other_waiter->procLatch);
}

bool TryToLeaveQueue(int max_concurrency) {
  LWLockAcquire(ticket_lock, LW_EXCLUSIVE);
  Ticket* own = OwnTicket();
  const Line line = SurveyLine(own->group_id);
  const bool admitted = line.HasRoom(max_concurrency);
  own->running = admitted;
  LWLockRelease(ticket_lock);
  if (admitted) WakeNext(line);  // Several slots may have come free at once.
  return admitted;
}

// Whether a statement with a slot waits, directly or not, for a lock that this session holds.
// PostgreSQL's deadlock detector cannot see the queue's side of such a cycle.
bool BlocksARunningStatement() {
  auto* running = static_cast<int*>(palloc(MaxBackends * sizeof(int)));
  int count = 0;
  LWLockAcquire(ticket_lock, LW_SHARED);
  for (const Ticket& ticket : Tickets()) {
    if (ticket.running) running[count++] = ticket.pid;
  }
  LWLockRelease(ticket_lock);

  List* reached = NIL;
  for (int i = 0; i < count; ++i) reached = lappend_int(reached, running[i]);
  for (int i = 0; i < list_length(reached); ++i) {
    ArrayType* blockers = DatumGetArrayTypeP(
        DirectFunctionCall1(pg_blocking_pids, Int32GetDatum(list_nth_int(reached, i))));
    const auto* pids = reinterpret_cast<const int32*>(ARR_DATA_PTR(blockers));
    for (int j = 0; j < ArrayGetNItems(ARR_NDIM(blockers), ARR_DIMS(blockers)); ++j) {
      reached = list_append_unique_int(reached, pids[j]);
    }
  }
  return list_member_int(reached, MyProcPid);
}

Limits CurrentLimits(const GroupRow& group) {
  AcceptInvalidationMessages();
  return pg::Entry([&] {
    const GroupRow* current = CurrentDefinitions()->FindGroup(group.name);
    return current != nullptr ? Limits{current->max_concurrency, current->queue_timeout_ms}
                              : Limits{0, 0};
  });
}

void WaitInQueue(const GroupRow& group) {
  MemoryContext scratch =
      AllocSetContextCreate(CurrentMemoryContext, "columnar queue", ALLOCSET_SMALL_SIZES);
  MemoryContext caller = MemoryContextSwitchTo(scratch);
  const TimestampTz arrival = GetCurrentTimestamp();
  long next_deadlock_check = DeadlockTimeout;
  SessionActivity().queued = true;
  while (true) {
    MemoryContextReset(scratch);
    Limits limits = CurrentLimits(group);
    const long waited = (GetCurrentTimestamp() - arrival) / 1000;
    if (waited >= next_deadlock_check) {
      next_deadlock_check = waited + DeadlockTimeout;
      if (BlocksARunningStatement()) limits.max_concurrency = 0;
    }
    if (TryToLeaveQueue(limits.max_concurrency)) break;
    const long left = limits.timeout_ms != 0 ? limits.timeout_ms - waited : kRecheckMilliseconds;
    if (left <= 0) {
      ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED),
              errmsg("canceling statement due to queue timeout of workload group \"%s\"",
                     group.name.c_str()),
              errdetail("No slot came free within %d ms.", limits.timeout_ms));
    }
    WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
              std::min(left, kRecheckMilliseconds), PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
  }
  SessionActivity().queued = false;
  MemoryContextSwitchTo(caller);
  MemoryContextDelete(scratch);
}

}  // namespace

Size QueueMemorySize() {
  return add_size(PG_CACHE_LINE_SIZE, mul_size(MaxBackends, sizeof(Ticket)));
}

void InitQueueMemory(LWLock* lock) {
  bool found = false;
  auto* memory =
      static_cast<char*>(ShmemInitStruct("columnar workload queue", QueueMemorySize(), &found));
  ticket_count = reinterpret_cast<int*>(memory);
  ticket_array = reinterpret_cast<Ticket*>(memory + PG_CACHE_LINE_SIZE);
  ticket_lock = lock;
  if (!found) *ticket_count = 0;
}

void TakeSlot(const GroupRow& group) {
  if (has_ticket) return;
  LWLockAcquire(ticket_lock, LW_EXCLUSIVE);
  const Line line = SurveyLine(group.id);
  const bool admitted = line.HasRoom(group.max_concurrency);
  // A waiter that has been woken for a free slot no longer takes up room in the queue.
  const int queued = line.waiting_ahead - std::max(0, group.max_concurrency - line.running);
  has_ticket = admitted || queued < group.max_queue_size;
  if (has_ticket) {
    ticket_array[(*ticket_count)++] = {MyProc, MyProcPid, MyDatabaseId, group.id, admitted};
  }
  LWLockRelease(ticket_lock);
  if (!has_ticket) {
    ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
            errmsg("the queue of workload group \"%s\" is full", group.name.c_str()),
            errdetail("The group has max_concurrency %d and max_queue_size %d.",
                      group.max_concurrency, group.max_queue_size));
  }
  if (admitted) return;
  PG_TRY();
  { WaitInQueue(group); }
  PG_CATCH();
  {
    GiveBackSlot();  // A function may catch the error, and must not pass for admitted then.
    PG_RE_THROW();
  }
  PG_END_TRY();
}

void GiveBackSlot() {
  if (!has_ticket) return;
  has_ticket = false;
  SessionActivity().queued = false;
  LWLockAcquire(ticket_lock, LW_EXCLUSIVE);
  Ticket* own = OwnTicket();
  const Line line = SurveyLine(own->group_id);
  std::copy(own + 1, ticket_array + *ticket_count, own);
  --*ticket_count;
  LWLockRelease(ticket_lock);
  WakeNext(line);
}

}  // namespace columnar::workload
