#include "table/access_method.h"

#include "pg/compat_table.h"
#include "table/callbacks/install.h"
#include "table/read/row_slot.h"

namespace columnar {
namespace {

// There are no TID-range callbacks: the planner then does not assume that TIDs are places.
TableAmRoutine MakeColumnarRoutine() {
  TableAmRoutine routine = {};
  routine.type = T_TableAmRoutine;
  routine.slot_callbacks = [](Relation) { return RowSlotOperations(); };
  InstallScanCallbacks(routine);
  InstallSamplingCallbacks(routine);
  InstallFetchCallbacks(routine);
  InstallModifyCallbacks(routine);
  InstallIndexBuildCallbacks(routine);
  InstallFileCallbacks(routine);
  InstallClusterCallback(routine);
  InstallVacuumCallback(routine);
  return routine;
}

const TableAmRoutine columnar_routine = MakeColumnarRoutine();

}  // namespace

[[gnu::hot]] const TableAmRoutine* ColumnarRoutine() { return &columnar_routine; }

[[gnu::hot]] bool IsColumnar(Oid relation) {
  return pg::Call([&] {
    const Oid method = pg::AccessMethodOf(relation);
    if (method < FirstUnpinnedObjectId || !RELKIND_HAS_TABLE_AM(get_rel_relkind(relation)))
      return false;
    HeapTuple tuple = SearchSysCache1(AMOID, ObjectIdGetDatum(method));
    if (tuple == nullptr) return false;
    const Oid handler = reinterpret_cast<Form_pg_am>(GETSTRUCT(tuple))->amhandler;
    ReleaseSysCache(tuple);
    return GetTableAmRoutine(handler) == &columnar_routine;
  });
}

}  // namespace columnar

COLUMNAR_SQL_FUNCTION(columnar_table_handler) { PG_RETURN_POINTER(columnar::ColumnarRoutine()); }
