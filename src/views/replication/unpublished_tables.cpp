#include "views/replication/unpublished_tables.h"

#include <algorithm>
#include <string_view>

#include "pg/compat_decoding.h"
#include "pg/guard.h"
#include "pg/hooks.h"
#include "pg/nodes.h"
#include "views/catalog/own_functions.h"

namespace columnar::views {
namespace {

enum class OwnTable : uint8_t { kNone, kOfView, kOfPolicies };

// It goes by names, which decoding can look up as they were at the time.
OwnTable OwnTableKind(Oid table) {
  const Oid schema = get_rel_namespace(table);
  const bool is_storage = schema == get_namespace_oid(kStorageSchema, true);
  if ((!is_storage && schema != get_namespace_oid("columnar", true)) || !OidIsValid(schema) ||
      !OidIsValid(get_extension_oid("columnar", true))) {
    return OwnTable::kNone;
  }
  const std::string_view name = get_rel_name(table);
  if (is_storage) return OwnTable::kOfView;
  return name == "workload_policy" || name == "workload_group" ? OwnTable::kOfPolicies
                                                               : OwnTable::kNone;
}

bool IsPublishedByName(Oid table) {
  return GetRelationPublications(table) != NIL ||
         GetSchemaPublications(get_rel_namespace(table)) != NIL;
}

// A subscriber maintains its own views, so only its first copy may bring states.
bool SendsChangesOf(Relation table) {
  const OwnTable kind = OwnTableKind(RelationGetRelid(table));
  return kind == OwnTable::kNone ||
         (kind == OwnTable::kOfPolicies && IsPublishedByName(RelationGetRelid(table)));
}

// `Callback` is a member of the reorder buffer, which has the same function in every one.
template <auto Callback>
struct ChangeFilter {
  static inline ReorderBufferApplyChangeCB next = nullptr;

  static void Call(ReorderBuffer* buffer, ReorderBufferTXN* transaction, Relation table,
                   ReorderBufferChange* change) {
    if (SendsChangesOf(table)) next(buffer, transaction, table, change);
  }
};

template <auto Callback>
struct TruncateFilter {
  static inline ReorderBufferApplyTruncateCB next = nullptr;

  static void Call(ReorderBuffer* buffer, ReorderBufferTXN* transaction, int count,
                   Relation* tables, ReorderBufferChange* change) {
    // The caller goes on to close them all, in any order.
    const auto sent =
        static_cast<int>(std::partition(tables, tables + count, SendsChangesOf) - tables);
    if (sent > 0) next(buffer, transaction, sent, tables, change);
  }
};

template <template <auto> typename Filter, auto Callback>
void InstallFilter(ReorderBuffer* buffer) {
  if (buffer->*Callback != Filter<Callback>::Call)
    Filter<Callback>::next = std::exchange(buffer->*Callback, Filter<Callback>::Call);
}

// Decoding has no hook, but each change to a heap table passes through here before it is sent.
template <RmgrId Manager>
struct HeapDecoder {
  static inline decltype(RmgrData::rm_decode) next = nullptr;

  static void Install() { next = std::exchange(RmgrTable[Manager].rm_decode, Decode); }

  static void Decode(LogicalDecodingContext* context, XLogRecordBuffer* record) {
    InstallFilter<ChangeFilter, &ReorderBuffer::apply_change>(context->reorder);
    InstallFilter<ChangeFilter, &ReorderBuffer::stream_change>(context->reorder);
    InstallFilter<TruncateFilter, &ReorderBuffer::apply_truncate>(context->reorder);
    InstallFilter<TruncateFilter, &ReorderBuffer::stream_truncate>(context->reorder);
    next(context, record);
  }
};

// The field of the table's OID if `node` lists a publication's tables, and otherwise 0.
int TableFieldOf(Node* node) {
  if (!IsA(node, FuncExpr) || castNode(FuncExpr, node)->funcid != F_PG_GET_PUBLICATION_TABLES)
    return 0;
  return SPI_fnumber(get_expr_result_tupdesc(node, false), "relid");
}

// Since PostgreSQL 16 a subscriber calls the function in the select list of a subquery.
int TableColumnOf(const RangeTblEntry* entry) {
  if (entry->rtekind == RTE_FUNCTION)
    return TableFieldOf(linitial_node(RangeTblFunction, entry->functions)->funcexpr);
  for (auto* output : Each<TargetEntry*>(entry->subquery->targetList)) {
    if (output->resjunk || !IsA(output->expr, FieldSelect)) continue;
    const FieldSelect* field = castNode(FieldSelect, output->expr);
    if (TableFieldOf(AsNode(field->arg)) == field->fieldnum) return output->resno;
  }
  return 0;
}

[[gnu::hot]] void FilterPublicationTables(PlannerInfo* root, RelOptInfo* rel, Index index,
                                          RangeTblEntry* entry) {
  const bool may_list = entry->rtekind == RTE_FUNCTION ||
                        (entry->rtekind == RTE_SUBQUERY && !entry->inh &&
                         entry->subquery != nullptr && entry->subquery->hasTargetSRFs);
  const int column = may_list ? TableColumnOf(entry) : 0;
  if (column <= 0 || !OidIsValid(OidOf(OwnFunction::kIsPublishable))) return;
  const Var* table =
      makeVar(static_cast<int>(index), static_cast<AttrNumber>(column), OIDOID, -1, InvalidOid, 0);
  Expr* test = MakeCall(OidOf(OwnFunction::kIsPublishable), {table});
  rel->baserestrictinfo = lappend(rel->baserestrictinfo, make_simple_restrictinfo(root, test));
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_is_publishable) {
  const Oid table = PG_GETARG_OID(0);
  PG_RETURN_BOOL(OwnTableKind(table) == OwnTable::kNone || IsPublishedByName(table));
}

void InitUnpublishedTables() {
  HeapDecoder<RM_HEAP_ID>::Install();
  HeapDecoder<RM_HEAP2_ID>::Install();
  pg::OnTablePaths(pg::PathPhase::kViewStates, FilterPublicationTables);
}

}  // namespace columnar::views
