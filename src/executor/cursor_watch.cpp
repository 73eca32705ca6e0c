#include "executor/cursor_watch.h"

#include <array>
#include <cstring>
#include <utility>

#include "executor/engine/engine_node.h"
#include "executor/expression_shapes.h"
#include "pg/starting_user.h"

extern "C" {
#include <tcop/pquery.h>
#include <utils/datum.h>
}

namespace columnar {
namespace {

// What PostgreSQL's own stable functions read.
constexpr std::array kFormatSettings = {
    "TimeZone",     "timezone_abbreviations",    "DateStyle",   "IntervalStyle",
    "bytea_output", "extra_float_digits",        "lc_monetary", "lc_numeric",
    "lc_time",      "default_text_search_config"};
constexpr std::array kOtherSettings = {"search_path", "session_authorization",
                                       "array_nulls", "xmlbinary",
                                       "xmloption",   "client_encoding"};

bool MayReadAnything(Oid function, void* /*context*/) {
  return function == F_CURRENT_SETTING_TEXT || function == F_CURRENT_SETTING_TEXT_BOOL ||
         function == F_STATEMENT_TIMESTAMP ||
         (function >= FirstUnpinnedObjectId && func_volatile(function) != PROVOLATILE_IMMUTABLE);
}

bool ReadsMoreThanSettings(Expr* expression) {
  return AnyNode(expression, [](Node* node) {
    return check_functions_in_node(node, MayReadAnything, nullptr);
  });
}

void AppendDatumTo(StringInfo reading, Oid type, Datum value, bool is_null) {
  int16 length = 0;
  bool by_value = false;
  get_typlenbyval(type, &length, &by_value);
  const int size = static_cast<int>(datumEstimateSpace(value, is_null, by_value, length));
  enlargeStringInfo(reading, size);
  char* end = reading->data + reading->len;
  datumSerialize(value, is_null, by_value, length, &end);
  reading->len += size;
}

// The engine may stream either side of a join, and sorts neither.
const Plan* InputOfEngineJoin(const Plan* input) {
  while (IsA(input, Hash) || IsA(input, Sort) || IsA(input, Material)) input = input->lefttree;
  return input;
}

void FreeReading(StringInfo reading) {
  if (reading == nullptr) return;
  pfree(reading->data);
  pfree(reading);
}

}  // namespace

bool IsCursorQuery(const EState* query) {
  return ActivePortal != nullptr && ActivePortal->name[0] != '\0' &&
         ActivePortal->queryDesc != nullptr && ActivePortal->queryDesc->estate == query;
}

bool MayChangeBetweenFetches(const void* expression) {
  // The output functions of floats and bytea read settings, but are marked immutable.
  return contain_mutable_functions(AsNode(expression)) ||
         AnyNode(expression, [](Node* node) { return IsA(node, CoerceViaIO); });
}

bool StreamsChangeableWork(const Plan* plan) {
  check_stack_depth();
  if (plan == nullptr || IsA(plan, Sort) || IsA(plan, Agg)) return false;
  List* work = ListOf({plan->targetlist, plan->qual});
  List* inputs = ListOf({plan->lefttree, plan->righttree});
  if (IsEngineNode(plan)) {
    const EnginePlan engine = LoadEnginePlan(reinterpret_cast<const CustomScan*>(plan));
    if (engine.step == EngineStep::kGroup || engine.step == EngineStep::kSort) return false;
    work = lappend(work, ListOf({engine.leaves, engine.key_conditions, engine.conditions}));
  } else if (IsA(plan, HashJoin) || IsA(plan, MergeJoin) || IsA(plan, NestLoop)) {
    work = lappend(work, reinterpret_cast<const Join*>(plan)->joinqual);
    inputs = ListOf({InputOfEngineJoin(plan->lefttree), InputOfEngineJoin(plan->righttree)});
    if (IsA(plan, HashJoin))
      work = lappend(work, reinterpret_cast<const HashJoin*>(plan)->hashkeys);
  } else if (IsA(plan, FunctionScan)) {
    work = lappend(work, reinterpret_cast<const FunctionScan*>(plan)->functions);
  } else if (IsA(plan, Append)) {
    inputs = reinterpret_cast<const Append*>(plan)->appendplans;
  } else if (IsA(plan, MergeAppend)) {
    inputs = reinterpret_cast<const MergeAppend*>(plan)->mergeplans;
  } else if (IsA(plan, SubqueryScan)) {
    inputs = ListOf({reinterpret_cast<const SubqueryScan*>(plan)->subplan});
  }
  for (const Plan* input : Each<Plan*>(inputs)) {
    if (StreamsChangeableWork(input)) return true;
  }
  return MayChangeBetweenFetches(work);
}

CursorWatch::CursorWatch(PlanState* node, Settings settings)
    : node_(node),
      settings_(settings),
      cursor_(ActivePortal),
      position_(cursor_->portalPos),
      is_at_end_(cursor_->atEnd) {}

CursorWatch* CursorWatch::Of(PlanState* node, Settings settings) {
  if (!IsCursorQuery(node->state)) return nullptr;
  return new (MemoryContextAlloc(node->state->es_query_cxt, sizeof(CursorWatch)))
      CursorWatch(node, settings);
}

bool CursorWatch::Add(Expr* condition) {
  if (!ReadsMoreThanSettings(condition)) return true;
  if (!CanRunOnBatches(condition)) return false;
  const List* operands = IsA(condition, ScalarArrayOpExpr)
                             ? castNode(ScalarArrayOpExpr, condition)->args
                             : FunctionCall(condition).arguments;
  if (operands == NIL || check_functions_in_node(AsNode(condition), MayReadAnything, nullptr)) {
    return false;
  }
  for (Expr* operand : Each<Expr*>(operands)) {
    if (!ReadsMoreThanSettings(operand)) continue;
    if (DependsOnRow(operand)) return false;
    operands_ = lappend(operands_, pg::InitLateExpression(operand, node_->state));
  }
  return true;
}

void CursorWatch::ForgetRows() { FreeReading(std::exchange(reading_, nullptr)); }

bool CursorWatch::HasChanged() {
  // PostgreSQL moves these at the end of each fetch.
  if (position_ == cursor_->portalPos && is_at_end_ == cursor_->atEnd) return false;
  position_ = cursor_->portalPos;
  is_at_end_ = cursor_->atEnd;
  if (reading_ == nullptr) return true;
  StringInfo earlier = std::exchange(reading_, Read());
  const bool has_changed = earlier->len != reading_->len ||
                           std::memcmp(earlier->data, reading_->data, earlier->len) != 0;
  FreeReading(earlier);
  return has_changed;
}

StringInfo CursorWatch::Read() const {
  MemoryContext outer = MemoryContextSwitchTo(node_->state->es_query_cxt);
  StringInfo reading = makeStringInfo();
  MemoryContextSwitchTo(node_->ps_ExprContext->ecxt_per_tuple_memory);
  const auto append_setting = [&](const char* name) {
    appendStringInfoString(reading, GetConfigOption(name, false, false));
    appendStringInfoChar(reading, '\0');
  };
  for (const char* name : kFormatSettings) append_setting(name);
  if (settings_ == Settings::kAll) {
    for (const char* name : kOtherSettings) append_setting(name);
    AppendDatumTo(reading, OIDOID, ObjectIdGetDatum(GetUserId()), false);
  }
  for (ExprState* operand : Each<ExprState*>(operands_)) {
    bool is_null = false;
    const Datum value = ExecEvalExpr(operand, node_->ps_ExprContext, &is_null);
    AppendDatumTo(reading, TypeOf(operand->expr), value, is_null);
  }
  MemoryContextSwitchTo(outer);
  return reading;
}

}  // namespace columnar
