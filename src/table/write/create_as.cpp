#include "table/write/create_as.h"

#include <utility>

#include "pg/compat_load.h"
#include "pg/guard.h"
#include "pg/hooks.h"
#include "table/access_method.h"
#include "table/write/batch_source.h"
#include "table/write/write_buffers.h"

namespace columnar {
namespace {

// The table is made after the run has begun, so the choice waits until the first row is asked for.
// No other statement can run in between.
struct {
  DestReceiver* destination;
  ExecProcNodeMtd next_row;
} starting_creation;

TupleTableSlot* FillCreatedTable(PlanState* node) {
  node->ExecProcNode = starting_creation.next_row;
  Relation table = pg::TableBeingCreatedBy(starting_creation.destination);
  if (!IsColumnar(table) || RelationGetNumberOfAttributes(table) == 0) return ExecProcNode(node);
  const CommandId cid = GetCurrentCommandId(true);
  pg::Entry([&] {
    batch_source->Read(node, [&](RowBatch& rows, uint32_t count) {
      InsertColumns(table, rows, count, {cid});
      node->state->es_processed += count;
    });
  });
  return nullptr;
}

[[gnu::hot]] void RunCreateAs(const pg::RunCall& call) {
  const QueryDesc& query = *call.query;
  if (query.dest->mydest == DestIntoRel && call.count == 0 && query.instrument_options == 0 &&
      !query.plannedstmt->parallelModeNeeded && batch_source != nullptr &&
      batch_source->CanRead(query.planstate)) {
    starting_creation = {query.dest,
                         std::exchange(query.planstate->ExecProcNode, FillCreatedTable)};
  }
  call.Run();
}

}  // namespace

void InitCreateAs() { pg::AroundExecutorRun(pg::Phase::kExecution, RunCreateAs); }

}  // namespace columnar
