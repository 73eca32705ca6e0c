#include "index/comparison.h"

#include "functions/integer_datum.h"
#include "index/searched_text.h"
#include "pg/memory.h"
#include "text/part/value_term.h"
#include "text/search/value_search.h"

namespace columnar {
namespace {

bool IsFloatType(Oid type) { return type == FLOAT4OID || type == FLOAT8OID; }

// Whether comparing terms as bytes gives the operator's answer.
bool TermsCompareAlike(const IndexedColumn& column, const Comparison& comparison) {
  const Oid type = column.type;
  const Oid other = comparison.right_type;
  if (comparison.strategy == InvalidStrategy || comparison.left_type != type) return false;
  if (IsIntegerType(type)) return IsIntegerType(other);
  if (IsFloatType(type)) return IsFloatType(other);
  if (other != type) return false;
  if (type == TEXTOID) {
    return comparison.strategy == BTEqualStrategyNumber && OidIsValid(comparison.collation) &&
           pg::Call([&] { return get_collation_isdeterministic(comparison.collation); });
  }
  return type == BOOLOID || type == DATEOID || type == TIMEOID || type == TIMESTAMPOID ||
         type == TIMESTAMPTZOID || type == UUIDOID || type == BYTEAOID;
}

TermRange RangeAround(const std::string& term, StrategyNumber strategy) {
  switch (strategy) {
    case BTLessStrategyNumber:
      return {"", term};
    case BTLessEqualStrategyNumber:
      return {"", TermRange::After(term)};
    case BTGreaterEqualStrategyNumber:
      return {term, std::nullopt};
    case BTGreaterStrategyNumber:
      return {TermRange::After(term), std::nullopt};
    default:
      return {term, TermRange::After(term)};
  }
}

Column ColumnOfValues(Oid type, std::span<const Datum> values, ColumnType& storage) {
  Column column;
  pg::Call([&] {
    storage = ColumnType::Of(type, get_typlen(type), get_typbyval(type));
    column.Reset(storage.kind);
    for (const Datum value : values) AppendDatum(column, storage, value);
  });
  return column;
}

// Calls the operator's function on each distinct value.
class OperatorSearch : public RunSearch {
 public:
  OperatorSearch(const IndexedColumn& column, const Comparison& comparison,
                 std::span<const Datum> values, MemoryContext context)
      : is_text_(column.spec.analysis.has_value()),
        storage_(column.storage),
        collation_(comparison.collation),
        values_(ColumnOfValues(comparison.right_type, values, value_storage_)) {
    pg::Call([&] { fmgr_info_cxt(get_opcode(comparison.operator_oid), &function_, context); });
  }

  bool calls_functions() const override { return true; }

  Hits Find(const RunReader& run) override {
    pg::ScratchContext scratch;
    part::TermCursor cursor = run.Terms();
    RowCollector collector(run);
    pg::Call([&] {
      for (bool more = cursor.Seek({}); more; more = cursor.Next()) {
        CHECK_FOR_INTERRUPTS();
        if (Passes(DatumOfTerm(cursor.term()))) collector.Add(cursor.info());
        scratch.Reset();
      }
    });
    return collector.Take();
  }

 private:
  Datum DatumOfTerm(std::string_view term) const {
    switch (storage_.kind) {
      case ValueKind::kInteger:
        return static_cast<Datum>(IntegerOfTerm(term));
      case ValueKind::kFloat32:
        return Float4GetDatum(static_cast<float>(FloatOfTerm(term)));
      case ValueKind::kFloat64:
        return Float8GetDatum(FloatOfTerm(term));
      default:
        return BytesToDatum(is_text_ ? ValueOfTextTerm(term) : term, storage_);
    }
  }

  bool Passes(Datum value) {
    for (uint32_t i = 0; i < values_.rows; ++i) {
      const Datum other = EntryToDatum(values_, value_storage_, i);
      if (DatumGetBool(FunctionCall2Coll(&function_, collation_, value, other))) return true;
    }
    return false;
  }

  bool is_text_;
  ColumnType storage_;
  Oid collation_;
  ColumnType value_storage_;
  Column values_;
  FmgrInfo function_ = {};
};

}  // namespace

Comparison Comparison::Of(Oid operator_oid, Oid collation, Expr* left, Oid right_type) {
  Comparison comparison = {operator_oid, collation};
  pg::Call([&] {
    comparison.left_type = getBaseType(exprType(reinterpret_cast<Node*>(left)));
    comparison.right_type = getBaseType(right_type);
    const Oid family = lookup_type_cache(comparison.left_type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
    if (OidIsValid(family)) comparison.strategy = get_op_opfamily_strategy(operator_oid, family);
  });
  return comparison;
}

std::unique_ptr<RunSearch> MakeComparisonSearch(const IndexedColumn& column,
                                                const Comparison& comparison,
                                                std::span<const Datum> values,
                                                MemoryContext context) {
  if (!TermsCompareAlike(column, comparison)) {
    // PostgreSQL's own evaluation hashes a long list.
    constexpr size_t kMostValues = 32;
    if (values.size() > kMostValues) return nullptr;
    return std::make_unique<OperatorSearch>(column, comparison, values, context);
  }
  ColumnType storage;
  const Column entries = ColumnOfValues(comparison.right_type, values, storage);
  ValueTermMaker terms(column.spec.analysis);
  std::vector<TermRange> ranges;
  for (uint32_t entry = 0; entry < entries.rows; ++entry) {
    ranges.push_back(RangeAround(std::string(terms.TermOf(entries, entry)), comparison.strategy));
  }
  return std::make_unique<RangeSearch>(std::move(ranges));
}

}  // namespace columnar
