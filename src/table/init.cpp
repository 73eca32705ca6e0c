// The moments at which buffered rows are written or dropped.

#include "table/init.h"

#include "pg/compat_table.h"
#include "pg/hooks.h"
#include "storage/ledger.h"
#include "storage/row_marks.h"
#include "storage/visibility.h"
#include "table/access_method.h"
#include "table/brin_index.h"
#include "table/fetch_costs.h"
#include "table/read/segment_cache.h"
#include "table/replication/change_record.h"
#include "table/write/commit_mode.h"
#include "table/write/create_as.h"
#include "table/write/insert_select.h"
#include "table/write/write_buffers.h"

namespace columnar {
namespace {

[[gnu::hot]] void StartExecutor(const pg::StartCall& call) {
  QueryDesc* query = call.query;
  if (query->plannedstmt->parallelModeNeeded) FlushAllTables();
  call.Run();
  pg::StopBitmapPrefetching(query->planstate, ColumnarRoutine());
}

[[gnu::hot]] void FinishExecutor(const pg::QueryCall& call) {
  const QueryDesc* query = call.query;
  call.Run();
  if (query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE) {
    FlushCommand(query->estate->es_output_cid);
  }
}

void ProcessUtilityBetweenFlushes(const pg::UtilityCall& call) {
  if (IsTransactionState()) FlushAllTables();
  call.Run();
  if (IsTransactionState()) FlushAllTables();
}

[[gnu::hot]] void OnTransactionEvent(XactEvent event) {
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
      Ledger::ForgetCached();
      ShrinkReadCaches();
  }
}

void OnSubtransactionEvent(SubXactEvent event, SubTransactionId id, SubTransactionId /*parent*/) {
  if (event == SUBXACT_EVENT_ABORT_SUB) DiscardSubtransactionWrites(id);
}

}  // namespace

void InitTable() {
  InitLoadLimits();
  InitMarkChanges();
  InitInsertSelect();
  InitCreateAs();
  InitChangeRecords();
  InitBrinIndexes();
  pg::AroundExecutorStart(pg::Phase::kWriteBuffers, StartExecutor);
  pg::AroundExecutorFinish(pg::Phase::kWriteBuffers, FinishExecutor);
  pg::AroundUtility(pg::Phase::kWriteBuffers, ProcessUtilityBetweenFlushes);
  pg::OnTransaction(pg::Phase::kWriteBuffers, OnTransactionEvent);
  pg::OnRelationInfo(pg::PathPhase::kColumnar, ChargeIndexesForFetches);
  pg::OnSubtransaction(pg::Phase::kWriteBuffers, OnSubtransactionEvent);
}

}  // namespace columnar
