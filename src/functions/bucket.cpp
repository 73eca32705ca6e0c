#include "functions/bucket.h"

#include <cstring>

#include "functions/calendar.h"
#include "functions/integer_datum.h"
#include "functions/time_bucket.h"
#include "functions/zone_clock.h"
#include "pg/compat_rewrite.h"

namespace columnar {
namespace {

// With widths up to a millennium and origins in the years 1 to 9999, no arithmetic on a regular
// value (see BucketMapper) can overflow or leave the range of timestamps.
constexpr int64_t kWidestMonths = int64_t{1000} * MONTHS_PER_YEAR;
constexpr int64_t kWidestFixed = USECS_PER_DAY * 366 * 1000;

struct Call {
  Oid function = InvalidOid;
  List* arguments = NIL;

  int size() const { return list_length(arguments); }
  Expr* operator[](int index) const { return static_cast<Expr*>(list_nth(arguments, index)); }
};

Call AsCall(Expr* expression) {
  if (IsA(expression, FuncExpr)) {
    const FuncExpr* call = castNode(FuncExpr, expression);
    return {call->funcid, call->args};
  }
  if (IsA(expression, OpExpr)) {
    OpExpr* call = castNode(OpExpr, expression);
    set_opfuncid(call);
    return {call->opfuncid, call->args};
  }
  return {};
}

// A literal, or one under the cast that the parser adds to a number. Null if it is NULL.
const Const* AsConstant(Expr* expression) {
  const Call cast = AsCall(expression);
  if (cast.size() == 1 && IsA(cast[0], Const)) {
    switch (cast.function) {
      case F_NUMERIC_INT4:
      case F_NUMERIC_INT8:
      case F_FLOAT8_INT4:
      case F_FLOAT8_INT8:
      case F_INT8_INT4:
        expression = reinterpret_cast<Expr*>(
            eval_const_expressions(nullptr, reinterpret_cast<Node*>(expression)));
        break;
      default:
        break;
    }
  }
  if (!IsA(expression, Const)) return nullptr;
  const Const* constant = castNode(Const, expression);
  return constant->constisnull ? nullptr : constant;
}

int64_t IntegerOf(const Const* constant) {
  return IntegerOfDatum(constant->constvalue, constant->consttype);
}

// The DTK_ code of a unit's name, or -1.
int UnitOf(Expr* expression) {
  const Const* name = AsConstant(expression);
  if (name == nullptr) return -1;
  const char* written = TextDatumGetCString(name->constvalue);
  char* lower = downcase_truncate_identifier(written, static_cast<int>(strlen(written)), false);
  int unit = 0;
  if (DecodeUnits(0, lower, &unit) == UNITS) return unit;
  return DecodeSpecial(0, lower, &unit) == RESERV && unit == DTK_EPOCH ? unit : -1;
}

bool SetGrid(Bucket* bucket, BucketGrid grid, int64_t width, int64_t origin) {
  bucket->grid = grid;
  bucket->width = width;
  bucket->origin = origin;
  return width > 0 && width <= (grid == BucketGrid::kMonths ? kWidestMonths : kWidestFixed);
}

void SetZone(Bucket* bucket, pg_tz* zone, BucketZoneRule rule) {
  long offset = 0;
  if (pg_get_timezone_offset(zone, &offset) && offset == 0) return;
  bucket->zone = zone;
  bucket->zone_rule = rule;
}

pg_tz* ZoneOf(Expr* expression) {
  const Const* name = AsConstant(expression);
  return name == nullptr ? nullptr : FindTimeZone(TextDatumGetCString(name->constvalue));
}

bool OriginOf(Expr* expression, int64_t* origin) {
  const Const* constant = AsConstant(expression);
  if (constant == nullptr) return false;
  *origin = DatumGetTimestamp(constant->constvalue);
  return *origin >= StartOfYear(1) && *origin < StartOfYear(10000);
}

bool SetTruncationGrid(Bucket* bucket, int unit) {
  constexpr BucketGrid kFixed = BucketGrid::kFixed;
  constexpr BucketGrid kMonths = BucketGrid::kMonths;
  switch (unit) {
    case DTK_MICROSEC:
      return SetGrid(bucket, kFixed, 1, 0);
    case DTK_MILLISEC:
      return SetGrid(bucket, kFixed, 1000, 0);
    case DTK_SECOND:
      return SetGrid(bucket, kFixed, USECS_PER_SEC, 0);
    case DTK_MINUTE:
      return SetGrid(bucket, kFixed, USECS_PER_MINUTE, 0);
    case DTK_HOUR:
      return SetGrid(bucket, kFixed, USECS_PER_HOUR, 0);
    case DTK_DAY:
      return SetGrid(bucket, kFixed, USECS_PER_DAY, 0);
    case DTK_WEEK:
      return SetGrid(bucket, kFixed, 7 * USECS_PER_DAY, kFirstMonday);
    case DTK_MONTH:
      return SetGrid(bucket, kMonths, 1, 0);
    case DTK_QUARTER:
      return SetGrid(bucket, kMonths, 3, 0);
    case DTK_YEAR:
      return SetGrid(bucket, kMonths, 12, 0);
    case DTK_DECADE:
      return SetGrid(bucket, kMonths, 120, 0);
    case DTK_CENTURY:  // centuries and millennia start in 2001
      return SetGrid(bucket, kMonths, 1200, 12);
    case DTK_MILLENNIUM:
      return SetGrid(bucket, kMonths, 12000, 12);
    default:
      return false;
  }
}

bool RecognizeDateTrunc(const Call& call, pg_tz* session_zone, Bucket* bucket) {
  bucket->source = call[1];
  if (!SetTruncationGrid(bucket, UnitOf(call[0]))) return false;
  if (call.function == F_DATE_TRUNC_TEXT_TIMESTAMP) return true;
  bucket->uses_session_zone = call.size() == 2;
  pg_tz* zone = bucket->uses_session_zone ? session_zone : ZoneOf(call[2]);
  if (zone == nullptr) return false;
  const bool within_day = bucket->grid == BucketGrid::kFixed && bucket->width < USECS_PER_DAY;
  SetZone(bucket, zone, within_day ? BucketZoneRule::kKeepOffset : BucketZoneRule::kResolveOffset);
  return true;
}

bool RecognizeDateCast(const Call& call, pg_tz* session_zone, Bucket* bucket) {
  bucket->source = call[0];
  bucket->form = BucketForm::kDate;
  bucket->uses_session_zone = call.function == F_DATE_TIMESTAMPTZ;
  if (bucket->uses_session_zone) SetZone(bucket, session_zone, BucketZoneRule::kResolveOffset);
  return SetGrid(bucket, BucketGrid::kFixed, USECS_PER_DAY, 0);
}

bool SetIntervalGrid(Bucket* bucket, Expr* width, int64_t origin) {
  const Const* constant = AsConstant(width);
  if (constant == nullptr) return false;
  const Interval& interval = *DatumGetIntervalP(constant->constvalue);
  if (interval.month != 0) {
    return interval.day == 0 && interval.time == 0 &&
           SetGrid(bucket, BucketGrid::kMonths, interval.month, MonthOf(origin));
  }
  int64_t length = 0;
  return FixedLength(interval, &length) && SetGrid(bucket, BucketGrid::kFixed, length, origin);
}

bool RecognizeDateBin(const Call& call, Bucket* bucket) {
  bucket->source = call[1];
  int64_t origin = 0;
  return OriginOf(call[2], &origin) && SetIntervalGrid(bucket, call[0], origin) &&
         bucket->grid == BucketGrid::kFixed;
}

bool RecognizeIntegerBucket(const Call& call, Bucket* bucket) {
  const Const* width = AsConstant(call[0]);
  const Const* offset = call.size() > 2 ? AsConstant(call[2]) : nullptr;
  if (width == nullptr || IntegerOf(width) <= 0 || (call.size() > 2 && offset == nullptr))
    return false;
  bucket->form = BucketForm::kInteger;
  return SetGrid(bucket, BucketGrid::kIntegers, IntegerOf(width),
                 offset != nullptr ? FloorModulo(IntegerOf(offset), IntegerOf(width)) : 0);
}

// Months that start on another day than the first are not recognised.
bool AddOffset(Bucket* bucket, Expr* offset) {
  const Const* constant = AsConstant(offset);
  if (constant == nullptr) return false;
  const Interval& interval = *DatumGetIntervalP(constant->constvalue);
  int64_t length = 0;
  if (!FixedLength(interval, &length)) return false;
  const bool has_months = bucket->grid == BucketGrid::kMonths;
  bucket->origin += FloorModulo(has_months ? interval.month : length, bucket->width);
  return has_months ? length == 0 : interval.month == 0;
}

bool RecognizeTimeBucket(Call call, Bucket* bucket) {
  if (call.size() < 2 || !IsBucketFunction(call.function)) return false;
  if (IsA(llast(call.arguments), NamedArgExpr)) {
    HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(call.function));
    call.arguments = expand_function_arguments(call.arguments, false, bucket->result_type, row);
    ReleaseSysCache(row);
  }
  bucket->source = call[1];
  if (IsIntegerType(bucket->result_type)) return RecognizeIntegerBucket(call, bucket);
  const auto has_type = [&](int index, Oid type) {
    return index < call.size() && exprType(reinterpret_cast<Node*>(call[index])) == type;
  };
  if (!has_type(1, TIMESTAMPTZOID) && (!has_type(1, TIMESTAMPOID) || has_type(2, TEXTOID)))
    return false;
  int next = 2;
  pg_tz* zone = nullptr;
  if (has_type(next, TEXTOID)) {
    zone = ZoneOf(call[next++]);
    if (zone == nullptr) return false;
    SetZone(bucket, zone, BucketZoneRule::kEntry);
  }
  int64_t origin = kFirstMonday;
  if (has_type(next, bucket->result_type)) {
    if (!OriginOf(call[next++], &origin)) return false;
    if (zone != nullptr) origin = ToLocalTime(origin, zone);
  }
  return SetIntervalGrid(bucket, call[0], origin) &&
         (next == call.size() || AddOffset(bucket, call[next]));
}

// The operand of a one-argument call of `function`, taken as a call itself.
Call CallInside(const Call& call, Oid function) {
  return call.function == function ? AsCall(call[0]) : Call{};
}

bool NumericTest(PGFunction test, Datum a, Datum b) {
  return DatumGetBool(DirectFunctionCall2(test, a, b));
}

// floor(extract(epoch from t) / n), multiplied by `factor`.
bool RecognizeEpochSteps(Expr* steps, const Const* factor, Bucket* bucket) {
  const Call division = CallInside(AsCall(steps), F_FLOOR_NUMERIC);
  if (division.function != F_NUMERIC_DIV) return false;
  const Call extract = AsCall(division[0]);
  const Const* divisor = AsConstant(division[1]);
  if ((extract.function != F_EXTRACT_TEXT_TIMESTAMPTZ &&
       extract.function != F_EXTRACT_TEXT_TIMESTAMP) ||
      UnitOf(extract[0]) != DTK_EPOCH || divisor == nullptr ||
      !NumericTest(numeric_eq, divisor->constvalue, factor->constvalue)) {
    return false;
  }
  const Datum seconds = factor->constvalue;
  if (!NumericTest(numeric_gt, seconds, NumericGetDatum(int64_to_numeric(0))) ||
      !NumericTest(numeric_lt, seconds,
                   NumericGetDatum(int64_to_numeric(kWidestFixed / USECS_PER_SEC))) ||
      DatumGetInt32(DirectFunctionCall1(numeric_min_scale, seconds)) > 6) {
    return false;
  }
  const Datum microseconds =
      DirectFunctionCall2(numeric_mul, seconds, NumericGetDatum(int64_to_numeric(USECS_PER_SEC)));
  bucket->source = extract[1];
  bucket->form = BucketForm::kEpochNumeric;
  bucket->scale = DatumGetInt32(DirectFunctionCall1(numeric_scale, seconds));
  return SetGrid(bucket, BucketGrid::kFixed,
                 DatumGetInt64(DirectFunctionCall1(numeric_int8, microseconds)),
                 -kUnixEpochSeconds * USECS_PER_SEC);
}

bool RecognizeIntegerDivision(const Call& division, Bucket* bucket) {
  switch (division.function) {
    case F_INT2DIV:
    case F_INT24DIV:
    case F_INT28DIV:
    case F_INT4DIV:
    case F_INT48DIV:
    case F_INT84DIV:
    case F_INT8DIV:
      break;
    default:
      return false;
  }
  const Const* divisor = AsConstant(division[1]);
  bucket->source = division[0];
  bucket->rounds_toward_zero = true;
  return divisor != nullptr && SetGrid(bucket, BucketGrid::kIntegers, IntegerOf(divisor), 0);
}

// floor(c / n) of integers, which the parser makes a float8, multiplied by `factor`.
bool RecognizeFloatSteps(Expr* steps, const Const* factor, Bucket* bucket) {
  const Call cast = CallInside(AsCall(steps), F_FLOOR_FLOAT8);
  if (cast.function != F_FLOAT8_INT2 && cast.function != F_FLOAT8_INT4 &&
      cast.function != F_FLOAT8_INT8) {
    return false;
  }
  bucket->form = BucketForm::kFloat8;
  return RecognizeIntegerDivision(AsCall(cast[0]), bucket) && bucket->width < int64_t{1} << 53 &&
         DatumGetFloat8(factor->constvalue) == static_cast<double>(bucket->width);
}

bool RecognizeProduct(const Call& call, Bucket* bucket) {
  Expr* steps = call[0];
  const Const* factor = AsConstant(call[1]);
  if (factor == nullptr) {
    steps = call[1];
    factor = AsConstant(call[0]);
  }
  if (factor == nullptr) return false;
  if (call.function == F_NUMERIC_MUL) return RecognizeEpochSteps(steps, factor, bucket);
  if (call.function == F_FLOAT8MUL) return RecognizeFloatSteps(steps, factor, bucket);
  bucket->form = BucketForm::kInteger;
  return RecognizeIntegerDivision(AsCall(steps), bucket) && IntegerOf(factor) == bucket->width;
}

bool RecognizeCall(const Call& call, pg_tz* session_zone, Bucket* bucket) {
  switch (call.function) {
    case F_DATE_TRUNC_TEXT_TIMESTAMP:
    case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
    case F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT:
      return RecognizeDateTrunc(call, session_zone, bucket);
    case F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP:
    case F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ:
      return RecognizeDateBin(call, bucket);
    case F_DATE_TIMESTAMP:
    case F_DATE_TIMESTAMPTZ:
      return RecognizeDateCast(call, session_zone, bucket);
    case F_NUMERIC_MUL:
    case F_FLOAT8MUL:
    case F_INT2MUL:
    case F_INT4MUL:
    case F_INT48MUL:
    case F_INT84MUL:
    case F_INT8MUL:
      return RecognizeProduct(call, bucket);
    default:
      return call.function >= FirstUnpinnedObjectId && RecognizeTimeBucket(call, bucket);
  }
}

void UseLocalTimeOf(Expr* source, pg_tz* zone, Bucket* bucket) {
  bucket->source = source;
  bucket->source_type = TIMESTAMPTZOID;
  SetZone(bucket, zone, BucketZoneRule::kStayLocal);
}

struct SourceReplacement {
  const Expr* source;
  Expr* value;
};

Node* ReplaceBucketSource(Node* node, void* context) {
  const auto* replacement = static_cast<const SourceReplacement*>(context);
  if (node == reinterpret_cast<const Node*>(replacement->source)) {
    return reinterpret_cast<Node*>(replacement->value);
  }
  return MutateExpression(node, ReplaceBucketSource, context);
}

}  // namespace

bool RecognizeBucket(Expr* expression, Bucket* bucket, pg_tz* session_zone) {
  const Call call = AsCall(expression);
  if (call.function == InvalidOid) return false;
  Bucket found;
  found.expression = expression;
  found.result_type = exprType(reinterpret_cast<Node*>(expression));
  if (!RecognizeCall(call, session_zone, &found)) return false;
  found.source_type = exprType(reinterpret_cast<Node*>(found.source));
  *bucket = found;
  return true;
}

void LookThroughTimeZone(Bucket* bucket, pg_tz* session_zone) {
  const Call call = AsCall(bucket->source);
  if (call.function == F_TIMESTAMP_TIMESTAMPTZ) {
    bucket->uses_session_zone = true;
    return UseLocalTimeOf(call[0], session_zone, bucket);
  }
  if (call.function != F_TIMEZONE_TEXT_TIMESTAMPTZ) return;
  pg_tz* zone = ZoneOf(call[0]);
  if (zone == nullptr) return;
  // An abbreviation whose meaning has changed, such as MSK, does not follow its zone's clocks.
  long offset = 0;
  if (!pg_get_timezone_offset(zone, &offset) &&
      zone != pg_tzset(TextDatumGetCString(AsConstant(call[0])->constvalue))) {
    return;
  }
  UseLocalTimeOf(call[1], zone, bucket);
}

Expr* ApplyBucket(const Bucket& bucket, Expr* value) {
  SourceReplacement replacement{bucket.source, value};
  return reinterpret_cast<Expr*>(
      ReplaceBucketSource(reinterpret_cast<Node*>(bucket.expression), &replacement));
}

}  // namespace columnar
