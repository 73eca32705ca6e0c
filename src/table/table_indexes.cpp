#include "table/table_indexes.h"

#include "pg/compat_table.h"
#include "pg/guard.h"

namespace columnar {

bool HoldsTids(Oid index) {
  return pg::Call([&] {
    const Oid method = pg::AccessMethodOf(index);
    if (method == BRIN_AM_OID) return false;
    return method < FirstUnpinnedObjectId || method != get_am_oid("inverted", true);
  });
}

bool HasTidIndex(Relation table) {
  if (!table->rd_rel->relhasindex) return false;
  return pg::Call([&] {
    List* indexes = RelationGetIndexList(table);
    bool found = false;
    for (int i = 0; i < list_length(indexes) && !found; ++i) {
      found = HoldsTids(list_nth_oid(indexes, i));
    }
    list_free(indexes);
    return found;
  });
}

}  // namespace columnar
