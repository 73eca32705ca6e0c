#include "views/write/target.h"

#include "pg/nodes.h"
#include "views/compute/identity.h"
#include "views/definition/combining.h"
#include "views/definition/layout.h"
#include "views/definition/origin.h"
#include "views/definition/program.h"

namespace columnar::views {
namespace {

constexpr const char* kLoadName = "columnar_load";

// By name if every name is there. Otherwise by position, unless some name says otherwise.
List* MatchTargetColumns(const Query* definition, Relation target) {
  List* positions = NIL;
  for (int i = 0; i < RelationGetNumberOfAttributes(target); ++i) {
    if (!TupleDescAttr(RelationGetDescr(target), i)->attisdropped) {
      positions = lappend_int(positions, i + 1);
    }
  }
  List* named = NIL;
  const char* missing = nullptr;
  bool fits_positions = true;
  for (auto* output : Each<TargetEntry*>(definition->targetList)) {
    if (output->resjunk) continue;
    const int column = attnameAttNum(target, output->resname, false);
    const int index = list_length(named);
    if (column == InvalidAttrNumber) missing = output->resname;
    fits_positions &= index < list_length(positions) &&
                      (column == InvalidAttrNumber || column == list_nth_int(positions, index));
    named = lappend_int(named, column);
  }
  if (missing == nullptr) return named;
  if (fits_positions && list_length(named) == list_length(positions)) return positions;
  ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
          errmsg("column \"%s\" of relation \"%s\" does not exist", missing,
                 RelationGetRelationName(target)),
          errhint("Name the view's columns after the target's."));
}

bool IsSummed(Oid type) {
  type = getBaseType(type);
  return type == INT2OID || type == INT4OID || type == INT8OID || type == FLOAT4OID ||
         type == FLOAT8OID || type == NUMERICOID || type == MONEYOID;
}

// A comma-separated list.
struct SqlList {
  char* text = nullptr;

  void Add(const char* item) {
    text = text == nullptr ? pstrdup(item) : psprintf("%s, %s", text, item);
  }
};

// The key as the target will hold it. A length is left for the assignment to enforce.
char* CastToColumn(const char* value, Oid table, AttrNumber column) {
  Oid type = InvalidOid;
  int32 modifier = -1;
  Oid collation = InvalidOid;
  get_atttypetypmodcoll(table, column, &type, &modifier, &collation);
  type = getBaseTypeAndTypmod(type, &modifier);
  if (TypeCategory(type) == TYPCATEGORY_STRING) modifier = -1;
  return psprintf(
      "%s::%s", value,
      format_type_extended(type, modifier, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
}

// The primary key's attribute numbers, offset as in a range table; null unless the view fills all.
Bitmapset* FilledPrimaryKey(const ContinuousView& view) {
  Oid constraint = InvalidOid;
  Bitmapset* key = get_primary_key_attnos(view.target, false, &constraint);
  for (int member = -1; (member = bms_next_member(key, member)) >= 0;) {
    if (!list_member_int(view.program->target_columns,
                         member + FirstLowInvalidHeapAttributeNumber)) {
      return nullptr;
    }
  }
  return key;
}

bool AggregatesAnywhere(Query* query) {
  bool aggregates = query->hasAggs;
  for (auto* output : Each<TargetEntry*>(query->targetList)) {
    aggregates |= HasAggregate(WriteOutColumns(query, output->expr));
  }
  return aggregates || query->groupClause != NIL || query->distinctClause != NIL;
}

[[noreturn]] void RefuseToCombine(const ContinuousView& view, const char* what) {
  ereport(
      ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
      errmsg("continuous view \"%s\" cannot combine %s across the loads that share a key of \"%s\"",
             get_rel_name(view.view), what, get_rel_name(view.target)),
      errhint("Create the view with sums, counts, minimums and maximums, and compute the rest "
              "when you read them. Or create it without a target."));
}

// How the `index`th column of a load meets the value that the target has for the same key.
Combining CombiningOfColumn(const ContinuousView& view, int index) {
  const int column = list_nth_int(view.program->target_columns, index);
  const Oid type = get_atttype(view.target, column);
  const Node* result = WriteOutColumns(view.query, list_nth(view.layout.keys, index));
  const Combining by_type = IsSummed(type) ? Combining::kAdd : Combining::kSame;
  const Combining how = CombiningOf(result);
  if (how == Combining::kSame) return AggregatesAnywhere(view.query) ? how : by_type;
  if (how != Combining::kImpossible &&
      TypeCategory(getBaseType(type)) == TypeCategory(TypeOf(result)))
    return how;
  // Version 1 promised the newer value for anything but a number.
  return view.options.format == 1 && by_type == Combining::kSame ? by_type : Combining::kImpossible;
}

// As an error names it. Null if loads that share the key can be put together.
const char* FindUncombinedColumn(const ContinuousView& view) {
  const Bitmapset* primary_key = FilledPrimaryKey(view);
  const List* columns = primary_key == nullptr ? NIL : view.program->target_columns;
  for (int index = 0; index < list_length(columns); ++index) {
    const int column = list_nth_int(columns, index);
    if (!bms_is_member(column - FirstLowInvalidHeapAttributeNumber, primary_key) &&
        CombiningOfColumn(view, index) == Combining::kImpossible) {
      return psprintf("column \"%s\"", get_attname(view.target, column, false));
    }
  }
  return nullptr;
}

struct CombiningSql {
  const char* aggregate;  // within a load
  const char* infix;      // or else a function
  const char* function;
};

CombiningSql SqlOf(Combining how) {
  switch (how) {
    case Combining::kAdd:
      return {"sum", "+", ""};
    case Combining::kMinimum:
      return {"min", ",", "LEAST"};
    case Combining::kMaximum:
      return {"max", ",", "GREATEST"};
    case Combining::kAnd:
      return {"bool_and", "AND", ""};
    case Combining::kOr:
      return {"bool_or", "OR", ""};
    case Combining::kBitAnd:
      return {"bit_and", "&", ""};
    case Combining::kBitOr:
      return {"bit_or", "|", ""};
    case Combining::kBitXor:
      return {"bit_xor", "#", ""};
    default:
      return {"columnar.concatenate", "||", ""};
  }
}

// Without `combines`, it leaves out each row whose key is taken.
char* TargetStatement(const ContinuousView& view, bool combines) {
  const Bitmapset* primary_key = FilledPrimaryKey(view);
  SqlList names, values, key_names, key_values, updates;
  int index = 0;
  for (const int column : Each<int>(view.program->target_columns)) {
    const char* name = quote_identifier(get_attname(view.target, column, false));
    const char* value = psprintf("%s.%s", kLoadName, StateColumnName(view.layout, index++));
    if (bms_is_member(column - FirstLowInvalidHeapAttributeNumber, primary_key)) {
      value = CastToColumn(value, view.target, column);
      key_names.Add(name);
      key_values.Add(value);
    } else if (const Combining how = primary_key == nullptr || !combines
                                         ? Combining::kSame
                                         : CombiningOfColumn(view, index - 1);
               how != Combining::kSame) {
      const CombiningSql sql = SqlOf(how);
      // A NULL is the result for no values, and must not decide an AND or an OR.
      updates.Add(
          psprintf("%s = CASE WHEN kept.%s IS NULL THEN excluded.%s WHEN excluded.%s IS NULL "
                   "THEN kept.%s ELSE %s(kept.%s %s excluded.%s) END",
                   name, name, name, name, name, sql.function, name, sql.infix, name));
      value = psprintf("%s(%s) OVER same_key", sql.aggregate, value);
    } else {
      updates.Add(psprintf("%s = COALESCE(excluded.%s, kept.%s)", name, name, name));
    }
    names.Add(name);
    values.Add(value);
  }
  char* insert = psprintf("INSERT INTO %s AS kept (%s)", QualifiedName(view.target), names.text);
  if (primary_key == nullptr)
    return psprintf("%s SELECT %s FROM %s", insert, values.text, kLoadName);
  // In the order of the key, so that two loads cannot deadlock.
  return psprintf(
      "%s SELECT DISTINCT ON (%s) %s FROM %s WINDOW same_key AS (PARTITION BY %s) ORDER BY %s "
      "ON CONFLICT (%s) DO %s",
      insert, key_values.text, values.text, kLoadName, key_values.text, key_values.text,
      key_names.text,
      updates.text == nullptr || !combines ? "NOTHING" : psprintf("UPDATE SET %s", updates.text));
}

}  // namespace

Query* SelectFromTarget(const Query* definition, Oid target) {
  Query* query = SelectFromRelation(target, ACL_SELECT);
  Relation table = table_open(target, NoLock);
  int index = 0;
  for (const int number : Each<int>(MatchTargetColumns(definition, table))) {
    const auto* column = TupleDescAttr(RelationGetDescr(table), number - 1);
    AddOutput(query,
              makeVar(1, number, column->atttypid, column->atttypmod, column->attcollation, 0),
              list_nth_node(TargetEntry, definition->targetList, index++)->resname);
  }
  table_close(table, NoLock);
  return query;
}

void CheckTarget(const ContinuousView& view) {
  if (FilledPrimaryKey(view) == nullptr) return;
  if (const char* column = FindUncombinedColumn(view)) RefuseToCombine(view, column);
  bool tests_aggregate = HasAggregate(view.query->havingQual);
  if (!view.sources.is_linear) {
    ForEachQuery(view.query, [&](const Query* level) {
      tests_aggregate |=
          HasAggregate(level->havingQual) || HasAggregate(WriteOutColumns(level, level->jointree));
    });
  }
  if (tests_aggregate) RefuseToCombine(view, "a condition on an aggregate");
}

void WriteToTarget(const ContinuousView& view, Tuplestorestate* rows) {
  check_stack_depth();
  LockRelationOid(view.target, RowExclusiveLock);
  const SavedIdentity saved = BecomeOwner(view);
  SPI_connect();
  auto* load = Allocate<EphemeralNamedRelationData>();
  load->md = {pstrdup(kLoadName), InvalidOid, view.program->result_type, ENR_NAMED_TUPLESTORE, 100};
  load->reldata = rows;
  SPI_register_relation(load);

  ViewProgram* program = view.program;
  SPIPlanPtr plan = program->is_outdated ? nullptr : program->target_plan;
  const char* uncombined = nullptr;
  if (plan == nullptr) {
    // Version 1 made such views, and a key may have been added to the target since.
    uncombined = FindUncombinedColumn(view);
    plan = SPI_prepare(TargetStatement(view, uncombined == nullptr), 0, nullptr);
    if (!program->is_outdated && uncombined == nullptr && SPI_keepplan(plan) == 0)
      program->target_plan = plan;
  }
  const int result = SPI_execute_plan(plan, nullptr, nullptr, false, 0);
  if (result < 0) elog(ERROR, "could not write to the target: %s", SPI_result_code_string(result));
  if (uncombined != nullptr && static_cast<int64>(SPI_processed) < tuplestore_tuple_count(rows))
    RefuseToCombine(view, uncombined);
  SPI_finish();
  RestoreIdentity(saved);
}

}  // namespace columnar::views
