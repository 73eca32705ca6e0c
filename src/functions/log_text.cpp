// Functions that take log lines apart.

#include "pg/memory.h"
#include "pg/soft_input.h"
#include "text/log_pattern.h"
#include "text/logfmt.h"

namespace columnar {
namespace {

std::string_view TextArgument(FunctionCallInfo fcinfo, int place) {
  const text* value = PG_GETARG_TEXT_PP(place);
  return {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

Datum TextResult(std::string_view value) {
  if (value.size() > MaxAllocSize - VARHDRSZ)
    throw Error(sqlstate::kProgramLimitExceeded, "result is too long");
  return PointerGetDatum(
      cstring_to_text_with_len(value.empty() ? "" : value.data(), static_cast<int>(value.size())));
}

// An object that lasts for all the calls at one place of a query.
template <typename State>
State& StateOfCall(FunctionCallInfo fcinfo) {
  void*& state = fcinfo->flinfo->fn_extra;
  if (state == nullptr) state = pg::NewInContext<State>(fcinfo->flinfo->fn_mcxt);
  return *static_cast<State*>(state);
}

// Running out of stack is an error that no version lets a parser keep to itself.
bool IsNestedTooDeeply(std::string_view json) {
  constexpr int kMostDepth = 1000;
  int depth = 0;
  bool is_in_string = false;
  for (size_t at = 0; at < json.size() && depth <= kMostDepth; ++at) {
    const char c = json[at];
    is_in_string ^= c == '"';
    at += c == '\\';
    if (!is_in_string) depth += int{c == '[' || c == '{'} - int{c == ']' || c == '}'};
  }
  return depth > kMostDepth;
}

void PushJsonString(JsonbParseState** state, JsonbIteratorToken role, std::string_view string) {
  JsonbValue value = {};
  value.type = jbvString;
  value.val.string.len = static_cast<int>(string.size());
  value.val.string.val = pnstrdup(string.empty() ? "" : string.data(), string.size());
  pushJsonbValue(state, role, &value);
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_log_pattern) {
  return TextResult(StateOfCall<LogPatternMaker>(fcinfo)(TextArgument(fcinfo, 0)));
}

COLUMNAR_SQL_FUNCTION(columnar_logfmt_value) {
  const std::optional<std::string_view> value =
      StateOfCall<LogfmtReader>(fcinfo).Find(TextArgument(fcinfo, 0), TextArgument(fcinfo, 1));
  if (!value) PG_RETURN_NULL();
  return TextResult(*value);
}

COLUMNAR_SQL_FUNCTION(columnar_logfmt_object) {
  LogfmtReader& pairs = StateOfCall<LogfmtReader>(fcinfo);
  JsonbParseState* state = nullptr;
  pushJsonbValue(&state, WJB_BEGIN_OBJECT, nullptr);
  for (pairs.Start(TextArgument(fcinfo, 0)); pairs.Next();) {
    CHECK_FOR_INTERRUPTS();
    PushJsonString(&state, WJB_KEY, pairs.key());
    PushJsonString(&state, WJB_VALUE, pairs.Value());
  }
  PG_RETURN_JSONB_P(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, nullptr)));
}

COLUMNAR_SQL_FUNCTION(columnar_try_cast) {
  Oid& type = StateOfCall<Oid>(fcinfo);
  if (!OidIsValid(type)) type = get_func_rettype(fcinfo->flinfo->fn_oid);
  if (type == JSONBOID && IsNestedTooDeeply(TextArgument(fcinfo, 0))) PG_RETURN_NULL();
  Datum result = 0;
  if (!pg::TryInput(type, text_to_cstring(PG_GETARG_TEXT_PP(0)), &result)) PG_RETURN_NULL();
  return result;
}

}  // namespace columnar
