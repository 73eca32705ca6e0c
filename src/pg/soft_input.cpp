#include "pg/soft_input.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string_view>

extern "C" {
#include <common/jsonapi.h>
#include <utils/datetime.h>
#include <utils/inet.h>
#if PG_VERSION_NUM >= 160000
#include <nodes/miscnodes.h>
#endif
}

namespace columnar::pg {

#if PG_VERSION_NUM >= 160000

bool TryInput(Oid type, char* input, Datum* result) {
  Oid function = InvalidOid;
  Oid parameter = InvalidOid;
  getTypeInputInfo(type, &function, &parameter);
  FmgrInfo call;
  fmgr_info(function, &call);
  ErrorSaveContext errors = {};
  errors.type = T_ErrorSaveContext;
  return InputFunctionCallSafe(&call, input, parameter, -1, reinterpret_cast<Node*>(&errors),
                               result);
}

#else

// Version 15's input functions can only raise an error, and catching one takes a subtransaction,
// which a parallel query cannot have. So the text is checked first.
namespace {

std::string_view WithoutSpaces(std::string_view input) {
  constexpr std::string_view kSpaces = " \t\n\r\f\v";
  input.remove_prefix(std::min(input.find_first_not_of(kSpaces), input.size()));
  return input.substr(0, input.find_last_not_of(kSpaces) + 1);
}

template <typename Integer>
bool IsIntegerText(std::string_view input) {
  input = WithoutSpaces(input);
  if (input.starts_with('+') && !input.starts_with("+-")) input.remove_prefix(1);
  Integer value = 0;
  const auto [end, error] = std::from_chars(input.data(), input.data() + input.size(), value);
  return error == std::errc() && end == input.data() + input.size();
}

bool IsFloatText(const char* input) {
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(input, &end);
  return end != input && WithoutSpaces(end).empty() &&
         (errno != ERANGE || (value != 0 && !std::isinf(value)));
}

bool IsNumericText(std::string_view input) {
  constexpr int64_t kMostWholeDigits = 131072;
  constexpr int64_t kMostDecimals = 16383;
  const auto is_named = [&](std::string_view name) {
    return input.size() == name.size() &&
           pg_strncasecmp(input.data(), name.data(), name.size()) == 0;
  };
  const auto take_digits = [&] {
    const size_t count = std::min(input.find_first_not_of("0123456789"), input.size());
    input.remove_prefix(count);
    return static_cast<int64_t>(count);
  };
  input = WithoutSpaces(input);
  if (is_named("nan")) return true;
  if (input.starts_with('+') || input.starts_with('-')) input.remove_prefix(1);
  if (is_named("inf") || is_named("infinity")) return true;
  const int64_t whole_digits = take_digits();
  if (input.starts_with('.')) input.remove_prefix(1);
  const int64_t decimals = take_digits();
  int64_t exponent = 0;
  if (!input.empty()) {
    if ((input[0] | 0x20) != 'e' || !IsIntegerText<int32>(input.substr(1))) return false;
    exponent = std::strtol(input.data() + 1, nullptr, 10);
  }
  return whole_digits + decimals > 0 && whole_digits + exponent <= kMostWholeDigits &&
         decimals - exponent <= kMostDecimals;
}

bool IsBooleanText(std::string_view input) {
  input = WithoutSpaces(input);
  bool value = false;
  return parse_bool_with_len(input.data(), input.size(), &value);
}

bool IsUuidText(std::string_view input) {
  if (input.starts_with('{') && input.ends_with('}')) input = input.substr(1, input.size() - 2);
  for (int group = 0; group < 8; ++group) {
    if (group > 0 && input.starts_with('-')) input.remove_prefix(1);
    if (input.size() < 4 ||
        input.substr(0, 4).find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos)
      return false;
    input.remove_prefix(4);
  }
  return input.empty();
}

bool IsInetText(const char* input) {
  const bool is_version_6 = std::strchr(input, ':') != nullptr;
  std::array<unsigned char, 16> address{};
  const int bits =
      pg_inet_net_pton(is_version_6 ? PGSQL_AF_INET6 : PGSQL_AF_INET, input, address.data(), -1);
  return bits >= 0 && bits <= (is_version_6 ? 128 : 32);
}

bool IsTimestampText(const char* input) {
  std::array<char, MAXDATELEN + MAXDATEFIELDS> scratch{};
  std::array<char*, MAXDATEFIELDS> fields{};
  std::array<int, MAXDATEFIELDS> types{};
  int count = 0;
  if (ParseDateTime(input, scratch.data(), scratch.size(), fields.data(), types.data(),
                    MAXDATEFIELDS, &count) != 0)
    return false;
  // After the date, a field of this kind names a time zone, and an unknown one is an error.
  int weekday = 0;
  const bool starts_with_weekday = count > 0 && DecodeSpecial(0, fields[0], &weekday) == DOW;
  for (int i = starts_with_weekday ? 2 : 1; i < count; ++i) {
    const bool is_name = types[i] == DTK_DATE && (fields[i][0] < '0' || fields[i][0] > '9');
    if (is_name && pg_tzset(fields[i]) == nullptr) return false;
  }
  int kind = 0;
  pg_tm parts = {};
  fsec_t fraction = 0;
  int zone = 0;
  Timestamp time = 0;
  return DecodeDateTime(fields.data(), types.data(), count, &kind, &parts, &fraction, &zone) == 0 &&
         (kind != DTK_DATE || tm2timestamp(&parts, fraction, &zone, &time) == 0);
}

bool IsJsonbText(char* input) {
  bool has_bad_number = false;
  JsonSemAction actions = {};
  actions.semstate = &has_bad_number;
  actions.scalar = [](void* state, char* token, JsonTokenType type) {
    *static_cast<bool*>(state) |= type == JSON_TOKEN_NUMBER && !IsNumericText(token);
  };
  JsonLexContext* lexer = makeJsonLexContextCstringLen(
      input, static_cast<int>(std::strlen(input)), GetDatabaseEncoding(), /*need_escapes=*/true);
  return pg_parse_json(lexer, &actions) == JSON_SUCCESS && !has_bad_number;
}

// The input function, if the text is valid.
PGFunction CheckedInputOf(Oid type, char* input) {
  switch (type) {
    case INT4OID:
      return IsIntegerText<int32>(input) ? int4in : nullptr;
    case INT8OID:
      return IsIntegerText<int64>(input) ? int8in : nullptr;
    case FLOAT8OID:
      return IsFloatText(input) ? float8in : nullptr;
    case NUMERICOID:
      return IsNumericText(input) ? numeric_in : nullptr;
    case BOOLOID:
      return IsBooleanText(input) ? boolin : nullptr;
    case UUIDOID:
      return IsUuidText(input) ? uuid_in : nullptr;
    case INETOID:
      return IsInetText(input) ? inet_in : nullptr;
    case TIMESTAMPTZOID:
      return IsTimestampText(input) ? timestamptz_in : nullptr;
    case JSONBOID:
      return IsJsonbText(input) ? jsonb_in : nullptr;
    default:
      elog(ERROR, "cannot try to read type %u", type);
  }
}

}  // namespace

bool TryInput(Oid type, char* input, Datum* result) {
  const PGFunction read = CheckedInputOf(type, input);
  if (read != nullptr)
    *result = DirectFunctionCall3(read, CStringGetDatum(input), ObjectIdGetDatum(type),
                                  Int32GetDatum(-1));
  return read != nullptr;
}

#endif

}  // namespace columnar::pg
