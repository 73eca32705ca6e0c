#pragma once

// The one place where the extension hooks into PostgreSQL. A folder registers its handlers from its
// Init function, and names the phase that each belongs to. Handlers of one phase must not depend
// on each other's order.
//
// A handler runs under pg::Entry, so it may throw. Only Phase::kPolicies hears of a plain read
// (plain_reads.h), and of the commit of a client's transaction that did nothing else. Every other
// statement runs all handlers, also on heap tables, and what that costs is the pages that they
// touch: mark a handler, and what it always calls, [[gnu::hot]], which keeps them together.

#include "pg/postgres.h"

namespace columnar::pg {

// From the outside in: a phase sees a statement before those below it, and its result after them.
// The end of a transaction is announced in the same order.
enum class Phase : uint8_t {
  kUpkeep,        // tells the background workers; changes nothing
  kPolicies,      // queues and meters all that follows
  kViews,         // may write to columnar tables, so it comes before their buffers
  kProfiles,      // observes a plan
  kGapFilling,    // restates queries, whose predicates are bound afterwards
  kSearch,        // binds predicates to their index, and checks index definitions
  kWriteBuffers,  // writes buffered rows
  kDefinitions,   // keeps table options and checks what DDL did
  kExecution,     // does a statement's work in PostgreSQL's place
};

// While this is set, not even Phase::kPolicies hears of a plain read outside a transaction block.
inline bool policies_are_idle = false;

// The order in which a relation is offered paths, after those of PostgreSQL and other extensions.
enum class PathPhase : uint8_t {
  kViewStates,   // replaces every path of a view's state table
  kColumnar,     // scans and what runs above them
  kViewRewrite,  // competes with the best of the others
};

// What a handler that surrounds PostgreSQL's work is given.
template <typename Arguments, typename Result = void>
struct HookCall : Arguments {
  using Handler = Result (*)(const HookCall&);

  // Runs the later phases and PostgreSQL's own work. Like any call into PostgreSQL, it may jump.
  // To change an argument, run a copy.
  Result Run() const;

  const Handler* rest;
};

struct UtilityArguments {
  Node* statement() const { return planned->utilityStmt; }

  PlannedStmt* planned;
  const char* text;
  bool is_read_only;
  ProcessUtilityContext context;
  ParamListInfo parameters;
  QueryEnvironment* environment;
  DestReceiver* destination;
  QueryCompletion* completion;
};

struct PlannerArguments {
  Query* query;
  const char* text;
  int options;
  ParamListInfo parameters;
};

struct StartArguments {
  QueryDesc* query;
  int flags;
};

struct RunArguments {
  QueryDesc* query;
  ScanDirection direction;
  uint64 count;
  bool is_only_run;  // unused since PostgreSQL 18
};

struct QueryArgument {
  QueryDesc* query;
};

using UtilityCall = HookCall<UtilityArguments>;
using PlannerCall = HookCall<PlannerArguments, PlannedStmt*>;
using StartCall = HookCall<StartArguments>;
using RunCall = HookCall<RunArguments>;
using QueryCall = HookCall<QueryArgument>;

void AroundUtility(Phase phase, UtilityCall::Handler handler);
void AroundPlanner(Phase phase, PlannerCall::Handler handler);
void AroundExecutorStart(Phase phase, StartCall::Handler handler);
void AroundExecutorRun(Phase phase, RunCall::Handler handler);
void AroundExecutorFinish(Phase phase, QueryCall::Handler handler);
void AroundExecutorEnd(Phase phase, QueryCall::Handler handler);

// Whether no other extension's hook lies between ours and PostgreSQL.
bool IsInnermostUtilityHook();

// Runs another statement in place of the call's own, and makes its effects visible.
void RunInstead(const UtilityCall& call, void* statement);

using TransactionHandler = void (*)(XactEvent event);
using SubtransactionHandler = void (*)(SubXactEvent event, SubTransactionId id,
                                       SubTransactionId parent);

inline bool EndsTransaction(XactEvent event) {
  return event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE;
}

void OnTransaction(Phase phase, TransactionHandler handler);
void OnSubtransaction(Phase phase, SubtransactionHandler handler);
// This is a result of PostgreSQL's work, so the innermost phase hears of it first. Only
// Phase::kPolicies hears that a schema is searched or a function executed.
void OnObjectAccess(Phase phase, object_access_hook_type handler);

void OnRelationInfo(PathPhase phase, get_relation_info_hook_type handler);
void OnTablePaths(PathPhase phase, set_rel_pathlist_hook_type handler);
void OnUpperPaths(PathPhase phase, create_upper_paths_hook_type handler);

// The handler returns true if it has dealt with the column. It must not throw.
void OnStatistics(get_relation_stats_hook_type handler);

struct SharedMemory {
  const char* name;  // of its locks, as wait events show it
  int lock_count;
  Size (*size)();
  // Called with AddinShmemInitLock held, at each start of the server and after each crash.
  void (*attach)(LWLockPadded* locks);
};

void ReserveSharedMemory(const SharedMemory& memory);

void InstallHooks();

}  // namespace columnar::pg
