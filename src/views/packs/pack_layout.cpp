#include "views/packs/pack_layout.h"

#include "pg/function_catalog.h"
#include "pg/nodes.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/definition/program.h"

namespace columnar::views {
namespace {

struct PackedType {
  PackForm form;
  PackedColumn::Spelling spelling = PackedColumn::Spelling::kOwn;
};

constexpr PackedType kWireType = {PackForm::kBytes, PackedColumn::Spelling::kWire};

std::optional<PackedType> PackedTypeOf(Oid type) {
  switch (type) {
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case MONEYOID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      return PackedType{PackForm::kIntegers};
    case FLOAT4OID:
      return PackedType{PackForm::kFloats32};
    case FLOAT8OID:
      return PackedType{PackForm::kFloats64};
    case NUMERICOID:
      return PackedType{PackForm::kNumerics};
    case BYTEAOID:
      return PackedType{PackForm::kBytes};
    case TEXTOID:
    case VARCHAROID:
    case BPCHAROID:
      return PackedType{PackForm::kBytes, PackedColumn::Spelling::kText};
    case CHAROID:
    case NAMEOID:
    case OIDOID:
    case UUIDOID:
    case INTERVALOID:
    case TIMETZOID:
    case JSONOID:
    case JSONBOID:
    case INETOID:
    case CIDROID:
    case MACADDROID:
    case MACADDR8OID:
    case BITOID:
    case VARBITOID:
      return kWireType;
    default:
      break;
  }
  // A restore changes an enum's numbers and a user may change its labels, so it stays outside.
  if (type_is_enum(type)) return PackedType{PackForm::kAbsent};
  const Oid element = get_element_type(type);
  const bool is_plain_array = OidIsValid(element) && element < FirstGenbkiObjectId &&
                              get_array_type(element) == type && PackedTypeOf(element);
  return is_plain_array ? std::optional(kWireType) : std::nullopt;
}

PackForm FormOfStates(const Aggref* part) {
  const List* arguments = get_tlist_exprs(part->args, true);
  HeapTuple row = SearchSysCache1(AGGFNOID, linitial_node(Const, arguments)->constvalue);
  if (row == nullptr) return PackForm::kBytes;
  const Oid serializer = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(row))->aggserialfn;
  ReleaseSysCache(row);
  const std::string_view symbol = OidIsValid(serializer) ? pg::CSymbolOf(serializer) : "";
  if (symbol == "columnar_counter_serialize") return PackForm::kSamples;
  if (symbol != "columnar_timed_value_serialize") return PackForm::kBytes;
  const Oid value = getBaseType(TypeOf(lthird(arguments)));
  return value == FLOAT4OID || value == FLOAT8OID ? PackForm::kTimedFloats : PackForm::kTimedValues;
}

const PackLayout* MakePackLayout(const ContinuousView& view) {
  TupleDesc type = view.program->result_type;
  const size_t count = type->natts;
  if (view.layout.time_key < 0 ||
      view.layout.ColumnCount() + PackColumn::kCount > MaxHeapAttributeNumber)
    return nullptr;
  auto* forms = Allocate<PackForm>(count);
  auto* columns = Allocate<PackedColumn>(count);
  for (int i = 0; i < type->natts; ++i) {
    const auto* attribute = TupleDescAttr(type, i);
    const std::optional<PackedType> packed = PackedTypeOf(attribute->atttypid);
    if (!packed) return nullptr;
    forms[i] = packed->form;
    columns[i] = {attribute->atttypid, ColumnType::Of(*attribute), packed->spelling};
    const int part = i - list_length(view.layout.keys);
    if (part >= 0 && attribute->atttypid == BYTEAOID &&
        IsPartialState(list_nth_node(Aggref, view.layout.parts, part))) {
      forms[i] = FormOfStates(list_nth_node(Aggref, view.layout.parts, part));
    }
  }
  return PallocCopy(PackLayout{{forms, count}, {columns, count}});
}

}  // namespace

List* PackColumnDefinitions() {
  return ListOf({makeColumnDef("pack_from", INT8OID, -1, InvalidOid),
                 makeColumnDef("pack_to", INT8OID, -1, InvalidOid),
                 makeColumnDef("pack_states", INT4OID, -1, InvalidOid),
                 makeColumnDef("pack_is_folded", BOOLOID, -1, InvalidOid),
                 makeColumnDef("pack", BYTEAOID, -1, InvalidOid)});
}

const PackLayout* PackLayoutOf(const ContinuousView& view) {
  ViewProgram& program = *view.program;
  if (!program.knows_packs) {
    MemoryContext outer = MemoryContextSwitchTo(GetMemoryChunkContext(&program));
    program.packs = MakePackLayout(view);
    program.knows_packs = true;
    MemoryContextSwitchTo(outer);
  }
  return program.packs;
}

}  // namespace columnar::views
