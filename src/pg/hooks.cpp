#include "pg/hooks.h"

#include <array>
#include <utility>
#include <vector>

#include "base/assertion.h"
#include "pg/guard.h"
#include "pg/plain_reads.h"

namespace columnar::pg {
namespace {

// Later than any phase.
constexpr uint8_t kPostgresItself = UINT8_MAX;

// In the order of their phases. Small and inline, so that all of them share a page.
template <typename Handler>
class Handlers {
 public:
  void Add(auto phase, Handler handler) {
    COLUMNAR_ASSERT(process_shared_preload_libraries_in_progress);
    if (count_ == kCapacity) elog(ERROR, "too many handlers of one hook");
    const auto rank = static_cast<uint8_t>(phase);
    int place = count_++;
    for (; place > 0 && ranks_[place - 1] > rank; --place) {
      handlers_[place] = handlers_[place - 1];
      ranks_[place] = ranks_[place - 1];
    }
    handlers_[place] = handler;
    ranks_[place] = rank;
  }

  const Handler* begin() const { return handlers_.data(); }
  const Handler* end() const { return handlers_.data() + count_; }

 private:
  static constexpr int kCapacity = 16;

  uint8_t count_ = 0;
  std::array<uint8_t, kCapacity> ranks_{};
  std::array<Handler, kCapacity> handlers_{};
};

template <typename Handler, typename Hook>
struct Chain {
  void Add(Phase phase, Handler handler) {
    ours.Add(phase, handler);
    if (phase == Phase::kPolicies) plain.Add(phase, handler);
  }

  Handlers<Handler> ours;
  Handlers<Handler> plain;  // of a plain read
  Hook earlier = nullptr;   // another extension's hook, or PostgreSQL's standard function
};

struct {
  Chain<UtilityCall::Handler, ProcessUtility_hook_type> utility;
  Chain<PlannerCall::Handler, planner_hook_type> planner;
  Chain<StartCall::Handler, ExecutorStart_hook_type> start;
  Chain<RunCall::Handler, ExecutorRun_hook_type> run;
  Chain<QueryCall::Handler, ExecutorFinish_hook_type> finish;
  Chain<QueryCall::Handler, ExecutorEnd_hook_type> end;
  Chain<object_access_hook_type, object_access_hook_type> object_access;
  Chain<get_relation_info_hook_type, get_relation_info_hook_type> relation_info;
  Chain<set_rel_pathlist_hook_type, set_rel_pathlist_hook_type> table_paths;
  Chain<create_upper_paths_hook_type, create_upper_paths_hook_type> upper_paths;
  Chain<get_relation_stats_hook_type, get_relation_stats_hook_type> statistics;
  Handlers<TransactionHandler> transaction;
  Handlers<TransactionHandler> plain_transaction;
  Handlers<SubtransactionHandler> subtransaction;
} chains;

enum class TransactionWork : uint8_t { kUnknown, kPlainReads, kOther };

TransactionWork transaction_work = TransactionWork::kUnknown;
const Query* plain_read_in_planning = nullptr;

// Which of a chain's handlers a statement is given to; null for none.
template <typename Handler, typename Hook>
[[gnu::always_inline]] inline const Handler* HandlersFor(const Chain<Handler, Hook>& chain,
                                                         bool is_plain) {
  if (!is_plain) {
    transaction_work = TransactionWork::kOther;
    return chain.ours.begin();
  }
  // Inside a block, policies must look for news themselves.
  return policies_are_idle && !IsTransactionBlock() ? nullptr : chain.plain.begin();
}

template <typename Handler, typename Hook>
[[gnu::always_inline]] inline const Handler* HandlersFor(const Chain<Handler, Hook>& chain,
                                                         const QueryDesc* query) {
  // Workers could be asked to read what this session has buffered.
  return HandlersFor(chain,
                     IsPlainRead(query->plannedstmt) && !query->plannedstmt->parallelModeNeeded);
}

std::vector<SharedMemory> shared_memories;
shmem_request_hook_type earlier_memory_request = nullptr;
shmem_startup_hook_type earlier_memory_startup = nullptr;

// Entry points that surround PostgreSQL's work, and the last link of each.

[[gnu::hot]] void EnterUtility(PlannedStmt* planned, const char* text, bool is_read_only,
                               ProcessUtilityContext context, ParamListInfo parameters,
                               QueryEnvironment* environment, DestReceiver* destination,
                               QueryCompletion* completion) {
  transaction_work = TransactionWork::kOther;
  UtilityCall{
      {planned, text, is_read_only, context, parameters, environment, destination, completion},
      chains.utility.ours.begin()}
      .Run();
}

[[gnu::hot]] void LeaveUtility(const UtilityCall& call) {
  chains.utility.earlier(call.planned, call.text, call.is_read_only, call.context, call.parameters,
                         call.environment, call.destination, call.completion);
}

[[gnu::hot]] PlannedStmt* EnterPlanner(Query* query, const char* text, int options,
                                       ParamListInfo parameters) {
  const bool is_plain = IsPlainRead(query);
  const auto* handlers = HandlersFor(chains.planner, is_plain);
  plain_read_in_planning = is_plain ? query : nullptr;
  PlannedStmt* plan = handlers == nullptr
                          ? chains.planner.earlier(query, text, options, parameters)
                          : PlannerCall{{query, text, options, parameters}, handlers}.Run();
  if (is_plain) MarkAsPlainRead(plan);
  plain_read_in_planning = nullptr;
  return plan;
}

[[gnu::hot]] PlannedStmt* LeavePlanner(const PlannerCall& call) {
  return chains.planner.earlier(call.query, call.text, call.options, call.parameters);
}

[[gnu::hot]] void EnterStart(QueryDesc* query, int flags) {
  const auto* handlers = HandlersFor(chains.start, query);
  if (transaction_work == TransactionWork::kUnknown)
    transaction_work = TransactionWork::kPlainReads;
  if (handlers == nullptr) return chains.start.earlier(query, flags);
  StartCall{{query, flags}, handlers}.Run();
}

[[gnu::hot]] void LeaveStart(const StartCall& call) {
  chains.start.earlier(call.query, call.flags);
}

#if PG_VERSION_NUM >= 180000
[[gnu::hot]] void EnterRun(QueryDesc* query, ScanDirection direction, uint64 count) {
  const auto* handlers = HandlersFor(chains.run, query);
  if (handlers == nullptr) return chains.run.earlier(query, direction, count);
  RunCall{{query, direction, count, false}, handlers}.Run();
}

[[gnu::hot]] void LeaveRun(const RunCall& call) {
  chains.run.earlier(call.query, call.direction, call.count);
}
#else
[[gnu::hot]] void EnterRun(QueryDesc* query, ScanDirection direction, uint64 count, bool once) {
  const auto* handlers = HandlersFor(chains.run, query);
  if (handlers == nullptr) return chains.run.earlier(query, direction, count, once);
  RunCall{{query, direction, count, once}, handlers}.Run();
}

[[gnu::hot]] void LeaveRun(const RunCall& call) {
  chains.run.earlier(call.query, call.direction, call.count, call.is_only_run);
}
#endif

[[gnu::hot]] void EnterFinish(QueryDesc* query) {
  const auto* handlers = HandlersFor(chains.finish, query);
  if (handlers == nullptr) return chains.finish.earlier(query);
  QueryCall{{query}, handlers}.Run();
}

[[gnu::hot]] void LeaveFinish(const QueryCall& call) { chains.finish.earlier(call.query); }

[[gnu::hot]] void EnterEnd(QueryDesc* query) {
  const auto* handlers = HandlersFor(chains.end, query);
  if (handlers == nullptr) return chains.end.earlier(query);
  QueryCall{{query}, handlers}.Run();
}

[[gnu::hot]] void LeaveEnd(const QueryCall& call) { chains.end.earlier(call.query); }

template <typename Handler, typename Hook>
void Surround(Chain<Handler, Hook>& chain, Hook& hook, Hook standard, Hook enter, Handler leave) {
  chain.earlier = hook != nullptr ? hook : standard;
  chain.ours.Add(kPostgresItself, leave);
  chain.plain.Add(kPostgresItself, leave);
  hook = enter;
}

// Entry points that only announce something.

template <typename Handler, typename... Arguments>
[[gnu::always_inline]] inline void Announce(const Handlers<Handler>& handlers,
                                            Arguments... arguments) {
  Entry([&] {
    for (const Handler handler : handlers) handler(arguments...);
  });
}

template <typename Hook, typename... Arguments>
[[gnu::always_inline]] inline void AnnouncePlanning(const Chain<Hook, Hook>& chain,
                                                    PlannerInfo* root, Arguments... arguments) {
  if (chain.earlier != nullptr) chain.earlier(root, arguments...);
  if (root->parse != plain_read_in_planning) Announce(chain.ours, root, arguments...);
}

[[gnu::hot]] void AnnounceObjectAccess(ObjectAccessType access, Oid catalog, Oid object, int column,
                                       void* details) {
  const auto& chain = chains.object_access;
  if (chain.earlier != nullptr) chain.earlier(access, catalog, object, column, details);
  const bool is_call = access == OAT_FUNCTION_EXECUTE;
  // A client can call a function without a statement.
  if (is_call && object >= FirstUnpinnedObjectId) transaction_work = TransactionWork::kOther;
  const bool is_use = is_call || access == OAT_NAMESPACE_SEARCH;
  if (is_use && policies_are_idle) return;
  Announce(is_use ? chain.plain : chain.ours, access, catalog, object, column, details);
}

[[gnu::hot]] void AnnounceRelationInfo(PlannerInfo* root, Oid id, bool is_parent, RelOptInfo* rel) {
  AnnouncePlanning(chains.relation_info, root, id, is_parent, rel);
}

[[gnu::hot]] bool AskForStatistics(PlannerInfo* root, RangeTblEntry* entry, AttrNumber column,
                                   VariableStatData* data) {
  if (root->parse != plain_read_in_planning) {
    for (const auto handler : chains.statistics.ours) {
      if (handler(root, entry, column, data)) return true;
    }
  }
  return chains.statistics.earlier != nullptr &&
         chains.statistics.earlier(root, entry, column, data);
}

[[gnu::hot]] void AnnounceTablePaths(PlannerInfo* root, RelOptInfo* rel, Index index,
                                     RangeTblEntry* entry) {
  AnnouncePlanning(chains.table_paths, root, rel, index, entry);
}

[[gnu::hot]] void AnnounceUpperPaths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                                     RelOptInfo* output, void* extra) {
  AnnouncePlanning(chains.upper_paths, root, stage, input, output, extra);
}

[[gnu::hot]] void AnnounceTransaction(XactEvent event, void* /*argument*/) {
  const bool is_plain = transaction_work == TransactionWork::kPlainReads &&
                        MyBackendType == B_BACKEND &&
                        (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_COMMIT);
  if (!is_plain) {
    plain_read_in_planning = nullptr;
    Announce(chains.transaction, event);
  } else if (!policies_are_idle) {
    Announce(chains.plain_transaction, event);
  }
  // Whoever has heard of the coming commit hears of its end.
  if (EndsTransaction(event)) {
    transaction_work = TransactionWork::kUnknown;
  } else if (!is_plain) {
    transaction_work = TransactionWork::kOther;
  }
}

void AnnounceSubtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent,
                            void* /*argument*/) {
  plain_read_in_planning = nullptr;
  Announce(chains.subtransaction, event, id, parent);
}

void RequestSharedMemories() {
  if (earlier_memory_request != nullptr) earlier_memory_request();
  for (const SharedMemory& memory : shared_memories) {
    RequestAddinShmemSpace(memory.size());
    if (memory.lock_count > 0) RequestNamedLWLockTranche(memory.name, memory.lock_count);
  }
}

void AttachSharedMemories() {
  if (earlier_memory_startup != nullptr) earlier_memory_startup();
  LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
  for (const SharedMemory& memory : shared_memories) {
    LWLockPadded* locks = memory.lock_count > 0 ? GetNamedLWLockTranche(memory.name) : nullptr;
    Entry([&] { memory.attach(locks); });
  }
  LWLockRelease(AddinShmemInitLock);
}

}  // namespace

// An exception must not reach an outer phase, which may be inside PG_TRY.
template <typename Arguments, typename Result>
[[gnu::hot]] Result HookCall<Arguments, Result>::Run() const {
  HookCall inner = *this;
  ++inner.rest;
  return Entry([&] { return (*rest)(inner); });
}

template struct HookCall<UtilityArguments>;
template struct HookCall<PlannerArguments, PlannedStmt*>;
template struct HookCall<StartArguments>;
template struct HookCall<RunArguments>;
template struct HookCall<QueryArgument>;

void AroundUtility(Phase phase, UtilityCall::Handler handler) {
  chains.utility.ours.Add(phase, handler);
}

void AroundPlanner(Phase phase, PlannerCall::Handler handler) {
  chains.planner.Add(phase, handler);
}

void AroundExecutorStart(Phase phase, StartCall::Handler handler) {
  chains.start.Add(phase, handler);
}

void AroundExecutorRun(Phase phase, RunCall::Handler handler) { chains.run.Add(phase, handler); }

void AroundExecutorFinish(Phase phase, QueryCall::Handler handler) {
  chains.finish.Add(phase, handler);
}

void AroundExecutorEnd(Phase phase, QueryCall::Handler handler) { chains.end.Add(phase, handler); }

void RunInstead(const UtilityCall& call, void* statement) {
  UtilityCall changed = call;
  changed.planned = static_cast<PlannedStmt*>(palloc(sizeof(PlannedStmt)));
  *changed.planned = *call.planned;
  changed.planned->utilityStmt = static_cast<Node*>(statement);
  changed.Run();
  CommandCounterIncrement();
}

void OnTransaction(Phase phase, TransactionHandler handler) {
  chains.transaction.Add(phase, handler);
  if (phase == Phase::kPolicies) chains.plain_transaction.Add(phase, handler);
}

void OnSubtransaction(Phase phase, SubtransactionHandler handler) {
  chains.subtransaction.Add(phase, handler);
}

void OnObjectAccess(Phase phase, object_access_hook_type handler) {
  chains.object_access.ours.Add(kPostgresItself - static_cast<uint8_t>(phase), handler);
  if (phase == Phase::kPolicies) chains.object_access.plain.Add(phase, handler);
}

void OnRelationInfo(PathPhase phase, get_relation_info_hook_type handler) {
  chains.relation_info.ours.Add(phase, handler);
}

void OnStatistics(get_relation_stats_hook_type handler) {
  chains.statistics.ours.Add(PathPhase::kViewStates, handler);
}

void OnTablePaths(PathPhase phase, set_rel_pathlist_hook_type handler) {
  chains.table_paths.ours.Add(phase, handler);
}

void OnUpperPaths(PathPhase phase, create_upper_paths_hook_type handler) {
  chains.upper_paths.ours.Add(phase, handler);
}

bool IsInnermostUtilityHook() { return chains.utility.earlier == standard_ProcessUtility; }

void ReserveSharedMemory(const SharedMemory& memory) { shared_memories.push_back(memory); }

void InstallHooks() {
  Surround(chains.utility, ProcessUtility_hook, standard_ProcessUtility, EnterUtility,
           LeaveUtility);
  Surround(chains.planner, planner_hook, standard_planner, EnterPlanner, LeavePlanner);
  Surround(chains.start, ExecutorStart_hook, standard_ExecutorStart, EnterStart, LeaveStart);
  Surround(chains.run, ExecutorRun_hook, standard_ExecutorRun, EnterRun, LeaveRun);
  Surround(chains.finish, ExecutorFinish_hook, standard_ExecutorFinish, EnterFinish, LeaveFinish);
  Surround(chains.end, ExecutorEnd_hook, standard_ExecutorEnd, EnterEnd, LeaveEnd);
  chains.object_access.earlier = std::exchange(object_access_hook, AnnounceObjectAccess);
  chains.relation_info.earlier = std::exchange(get_relation_info_hook, AnnounceRelationInfo);
  chains.statistics.earlier = std::exchange(get_relation_stats_hook, AskForStatistics);
  chains.table_paths.earlier = std::exchange(set_rel_pathlist_hook, AnnounceTablePaths);
  chains.upper_paths.earlier = std::exchange(create_upper_paths_hook, AnnounceUpperPaths);
  earlier_memory_request = std::exchange(shmem_request_hook, RequestSharedMemories);
  earlier_memory_startup = std::exchange(shmem_startup_hook, AttachSharedMemories);
  RegisterXactCallback(AnnounceTransaction, nullptr);
  RegisterSubXactCallback(AnnounceSubtransaction, nullptr);
}

}  // namespace columnar::pg
