#include "planner/rechecked_subqueries.h"

#include "pg/compat_table.h"
#include "pg/guard.h"
#include "storage/metapage.h"
#include "table/access_method.h"

namespace columnar {
namespace {

// Prefetching fails once TIDs reach past the relation's first file. Half of that leaves time for
// ANALYZE to replace cached plans.
constexpr RowId kHarmlessRowIds = RowId{RELSEG_SIZE} * MaxHeapTuplesPerPage / 2;

bool MayRunInRecheck(const PlannerInfo* root) {
  for (root = root->parent_root; root != nullptr; root = root->parent_root) {
    const CmdType command = root->parse->commandType;
    if ((command != CMD_SELECT && command != CMD_INSERT) || root->parse->rowMarks != NIL) {
      return true;
    }
  }
  return false;
}

}  // namespace

[[gnu::hot]] void AvoidBitmapScansInRechecks(const PlannerInfo* root, Oid id, RelOptInfo* rel) {
  if (!pg::kBitmapScansPrefetch || rel->indexlist == NIL || !MayRunInRecheck(root)) return;
  Relation table = table_open(id, NoLock);
  if (IsColumnar(table) &&
      pg::Entry([table] { return ReadMetapage(table).next_row_id; }) > kHarmlessRowIds) {
    for (int place = 0; place < list_length(rel->indexlist); ++place) {
      list_nth_node(IndexOptInfo, rel->indexlist, place)->amhasgetbitmap = false;
    }
  }
  table_close(table, NoLock);
}

}  // namespace columnar
