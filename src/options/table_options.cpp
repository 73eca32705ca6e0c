#include "options/table_options.h"

namespace columnar {

TableOptions OptionsOf(Relation table) {
  TableOptions options;
  TupleDesc descriptor = RelationGetDescr(table);
  for (int i = 0; i < descriptor->natts; ++i) {
    const Oid type = TupleDescAttr(descriptor, i)->atttypid;
    if (type == TIMESTAMPOID || type == TIMESTAMPTZOID || type == DATEOID) {
      options.time_column = static_cast<AttrNumber>(i + 1);
      options.order_by.push_back({options.time_column});
      break;
    }
  }
  return options;
}

}  // namespace columnar
