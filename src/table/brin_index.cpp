#include "table/brin_index.h"

#include "pg/hooks.h"
#include "table/access_method.h"

namespace columnar {
namespace {

[[gnu::hot]] void HideBrinIndexes(PlannerInfo* /*root*/, Oid table, bool /*is_parent*/,
                                  RelOptInfo* relation) {
  for (int i = list_length(relation->indexlist); i-- > 0;) {
    if (list_nth_node(IndexOptInfo, relation->indexlist, i)->relam == BRIN_AM_OID &&
        IsColumnar(table)) {
      relation->indexlist = list_delete_nth_cell(relation->indexlist, i);
    }
  }
}

}  // namespace

void InitBrinIndexes() { pg::OnRelationInfo(pg::PathPhase::kColumnar, HideBrinIndexes); }

}  // namespace columnar
