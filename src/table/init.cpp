// The moments at which buffered rows are written or dropped.

#include "table/init.h"

#include "pg/compat_table.h"
#include "storage/visibility.h"
#include "table/access_method.h"
#include "table/callbacks/install.h"
#include "table/read/block_values.h"
#include "table/write/commit_mode.h"
#include "table/write/write_buffers.h"

namespace columnar {
namespace {

ExecutorStart_hook_type next_executor_start = nullptr;
ExecutorFinish_hook_type next_executor_finish = nullptr;
ProcessUtility_hook_type next_process_utility = nullptr;

void StartExecutor(QueryDesc* query, int flags) {
  if (query->plannedstmt->parallelModeNeeded) FlushAllTables();
  next_executor_start(query, flags);
  pg::StopBitmapPrefetching(query->planstate, ColumnarRoutine());
}

void FinishExecutor(QueryDesc* query) {
  next_executor_finish(query);
  if (query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE) {
    FlushCommand(query->estate->es_output_cid);
  }
}

void ProcessUtilityBetweenFlushes(PlannedStmt* statement, const char* text, bool read_only_tree,
                                  ProcessUtilityContext context, ParamListInfo parameters,
                                  QueryEnvironment* environment, DestReceiver* destination,
                                  QueryCompletion* completion) {
  if (IsTransactionState()) FlushAllTables();
  next_process_utility(statement, text, read_only_tree, context, parameters, environment,
                       destination, completion);
  if (IsTransactionState()) FlushAllTables();
}

void OnTransactionEvent(XactEvent event, void* /*argument*/) {
  switch (event) {
    case XACT_EVENT_PRE_COMMIT:
      CloseWriteBuffers();
      return ChooseCommitMode();
    case XACT_EVENT_PRE_PREPARE:
    case XACT_EVENT_PARALLEL_PRE_COMMIT:
      return CloseWriteBuffers();
    default:
      ResetWriteBuffers();
      ForgetCommitMode();
      ForgetOutcomes();
      BlockValues::ShrinkCache();
  }
}

void OnSubtransactionEvent(SubXactEvent event, SubTransactionId id, SubTransactionId /*parent*/,
                           void* /*argument*/) {
  if (event == SUBXACT_EVENT_ABORT_SUB) DiscardSubtransactionWrites(id);
}

template <typename Hook>
void ChainHook(Hook& hook, Hook standard, Hook& next, Hook ours) {
  next = hook != nullptr ? hook : standard;
  hook = ours;
}

}  // namespace

void InitTable() {
  constexpr int kMinKilobytes = 1024;
  // Keeps a column of a load well below the 4 GB that its offsets can address.
  constexpr int kMaxKilobytes = 1024 * 1024;
  DefineCustomIntVariable("columnar.write_buffer_size",
                          "Memory for rows that are being sorted into segments.", nullptr,
                          &write_buffer_kilobytes, write_buffer_kilobytes, kMinKilobytes,
                          kMaxKilobytes, PGC_USERSET, GUC_UNIT_KB, nullptr, nullptr, nullptr);
  ChainHook(ExecutorStart_hook, standard_ExecutorStart, next_executor_start,
            kGuarded<StartExecutor>);
  ChainHook(ExecutorFinish_hook, standard_ExecutorFinish, next_executor_finish,
            kGuarded<FinishExecutor>);
  ChainHook(ProcessUtility_hook, standard_ProcessUtility, next_process_utility,
            kGuarded<ProcessUtilityBetweenFlushes>);
  RegisterXactCallback(kGuarded<OnTransactionEvent>, nullptr);
  RegisterSubXactCallback(OnSubtransactionEvent, nullptr);
}

}  // namespace columnar
