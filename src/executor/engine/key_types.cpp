#include "executor/engine/key_types.h"

#include "executor/engine/collators.h"
#include "functions/integer_datum.h"
#include "pg/compat_executor.h"
#include "pg/guard.h"

namespace columnar {
namespace {

struct TypeForm {
  KeyForm form = KeyForm::kAsItIs;
  bool is_ordered = true;
  bool is_text = false;
};

std::optional<TypeForm> FormOfType(Oid base_type) {
  switch (base_type) {
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
    case MONEYOID:
    case UUIDOID:
    case BYTEAOID:
    case MACADDROID:
    case MACADDR8OID:
      return TypeForm{};
    case OIDOID:
      return TypeForm{KeyForm::kUnsigned};
    case FLOAT4OID:
    case FLOAT8OID:
      return TypeForm{KeyForm::kFloat};
    case NUMERICOID:
      return TypeForm{KeyForm::kNumeric};
    case INTERVALOID:
      return TypeForm{KeyForm::kInterval};
    case TEXTOID:
    case VARCHAROID:
      return TypeForm{.is_text = true};
    case BPCHAROID:
      return TypeForm{.form = KeyForm::kPadded, .is_text = true};
    case JSONBOID:
      return TypeForm{KeyForm::kJsonb, false};
    case CHAROID:
    case INETOID:
    case CIDROID:
    case PG_LSNOID:
    case TIDOID:
      return TypeForm{.is_ordered = false};
    default:
      return type_is_enum(base_type) ? std::optional(TypeForm{.is_ordered = false}) : std::nullopt;
  }
}

bool IsFloatType(Oid type) { return type == FLOAT4OID || type == FLOAT8OID; }

}  // namespace

std::optional<KeyForm> EqualityFormOf(Oid type, Oid equality, Oid collation) {
  type = getBaseType(type);
  const std::optional<TypeForm> form = FormOfType(type);
  if (!form ||
      (OidIsValid(equality) && equality != lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr) ||
      (form->is_text && (!OidIsValid(collation) || !get_collation_isdeterministic(collation)))) {
    return std::nullopt;
  }
  return form->form;
}

std::optional<KeyForm> JoinFormOf(const OpExpr* equality) {
  const Oid left = getBaseType(TypeOf(linitial(equality->args)));
  const Oid right = getBaseType(TypeOf(lsecond(equality->args)));
  if (left == right) return EqualityFormOf(left, equality->opno, equality->inputcollid);
  if (!(IsIntegerType(left) && IsIntegerType(right)) && !(IsFloatType(left) && IsFloatType(right)))
    return std::nullopt;
  const Oid family = lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
  if (equality->opno != get_opfamily_member(family, left, right, BTEqualStrategyNumber))
    return std::nullopt;
  return EqualityFormOf(left, InvalidOid, InvalidOid);
}

KeyOrder OrderOfKey(const Expr* key, Oid sort_operator, bool nulls_first, Oid collation) {
  KeyOrder order;
  order.key.nulls_first = nulls_first;
  const Oid type = pg::Call([&] { return getBaseType(TypeOf(key)); });
  const std::optional<TypeForm> form = pg::Call([&]() -> std::optional<TypeForm> {
    get_equality_op_for_ordering_op(sort_operator, &order.key.descending);
    const TypeCacheEntry* usual = lookup_type_cache(type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
    return sort_operator == (order.key.descending ? usual->gt_opr : usual->lt_opr)
               ? FormOfType(type)
               : std::nullopt;
  });
  if (form && form->is_ordered) {
    const bool is_bytewise = !form->is_text || pg::Call([&] { return CollatesAsBytes(collation); });
    if (!is_bytewise) order.key.collator = MakeLocaleCollator(collation);
    if (is_bytewise || order.key.collator) {
      order.form = form->form;
      return order;
    }
  }
  order.key.collator = MakeOperatorCollator(type, sort_operator, collation);
  return order;
}

}  // namespace columnar
