#include "functions/type_members.h"

#include "pg/nodes.h"

namespace columnar {

List* TypesWithin(Oid type) {
  List* types = lappend_oid(NIL, type);
  const auto add = [&](Oid member) {
    if (OidIsValid(member)) types = list_append_unique_oid(types, member);
  };
  for (int i = 0; i < list_length(types); ++i) {
    const Oid outer = list_nth_oid(types, i);
    add(getBaseType(outer));
    add(get_element_type(outer));
    add(get_range_subtype(outer));
    add(get_multirange_range(outer));
    if (get_typtype(outer) != TYPTYPE_COMPOSITE) continue;
    TupleDesc fields = lookup_rowtype_tupdesc_copy(outer, -1);
    for (int field = 0; field < fields->natts; ++field) add(TupleDescAttr(fields, field)->atttypid);
  }
  return types;
}

bool HasEnumWithin(Oid type) {
  for (const Oid member : Each<Oid>(TypesWithin(type))) {
    if (type_is_enum(member)) return true;
  }
  return false;
}

}  // namespace columnar
