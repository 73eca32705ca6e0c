#include "table/row_comparison.h"

#include <cstring>

namespace columnar {
namespace {

bool HaveSameValue(TupleTableSlot* left, TupleTableSlot* right, int attribute) {
  bool left_is_null = false;
  bool right_is_null = false;
  const Datum left_value = slot_getattr(left, attribute, &left_is_null);
  const Datum right_value = slot_getattr(right, attribute, &right_is_null);
  if (left_is_null || right_is_null) return left_is_null == right_is_null;
  const FormData_pg_attribute& column = *TupleDescAttr(left->tts_tupleDescriptor, attribute - 1);
  // A pass-by-value Datum may have anything in its unused bytes.
  if (column.attbyval) return std::memcmp(&left_value, &right_value, column.attlen) == 0;
  return datum_image_eq(left_value, right_value, false, column.attlen);
}

}  // namespace

bool HaveSameValues(TupleTableSlot* left, TupleTableSlot* right, const Bitmapset* columns) {
  for (int member = -1; (member = bms_next_member(columns, member)) >= 0;) {
    if (!HaveSameValue(left, right, member + FirstLowInvalidHeapAttributeNumber)) return false;
  }
  return true;
}

}  // namespace columnar
