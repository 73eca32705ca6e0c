#include "options/option_value.h"

#include "pg/guard.h"

namespace columnar {
namespace {

// Keeps all arithmetic on times far from overflow.
constexpr double kLongestIntervalDays = 366'000;

bool IsDataException(const pg::PostgresError& error) {
  return ERRCODE_TO_CATEGORY(error.data()->sqlerrcode) == ERRCODE_DATA_EXCEPTION;
}

bool HasUnit(const std::string& text) {
  return text.find_first_not_of("0123456789.+- ") != std::string::npos;
}

// 0 if it is none.
int64_t ParseSize(const std::string& text) {
  try {
    return pg::Call([&] {
      return DatumGetInt64(DirectFunctionCall1(pg_size_bytes, CStringGetTextDatum(text.c_str())));
    });
  } catch (const pg::PostgresError& error) {
    if (!IsDataException(error)) throw;
  }
  return 0;
}

}  // namespace

Error OptionValue::Invalid(std::string detail) const {
  return Error(ERRCODE_INVALID_PARAMETER_VALUE,
               Format("invalid value for option \"%s\": \"%s\"", name_.c_str(), text_.c_str()))
      .Detail(std::move(detail));
}

int OptionValue::AsInteger(int minimum, int maximum) const {
  int value = 0;
  if (!parse_int(text_.c_str(), &value, 0, nullptr) || value < minimum || value > maximum) {
    throw Invalid(Format("Valid values are integers between %d and %d.", minimum, maximum));
  }
  return value;
}

size_t OptionValue::AsChoice(std::initializer_list<const char*> choices) const {
  std::string listed;
  size_t position = 0;
  for (const char* choice : choices) {
    if (pg_strcasecmp(choice, text_.c_str()) == 0) return position;
    if (position > 0) listed += position + 1 == choices.size() ? " and " : ", ";
    listed += Format("\"%s\"", choice);
    ++position;
  }
  throw Invalid(Format("Valid values are %s.", listed.c_str()));
}

int64_t OptionValue::AsQuota() const {
  // Nobody means bytes by retention_size = 200000, and that would drop nearly every row.
  const int64_t bytes = HasUnit(text_) ? ParseSize(text_) : 0;
  if (bytes < 1024) {
    throw Invalid("Valid values are sizes of '1kB' or more.").Hint("Give a unit, as in '200 GB'.");
  }
  return bytes;
}

int64_t OptionValue::AsBytes() const {
  constexpr int64_t kLargest = int64_t{1} << 40;
  const int64_t bytes = ParseSize(text_);
  if (bytes < 1024 || bytes > kLargest) {
    throw Invalid("Valid values are sizes between '1kB' and '1TB'.");
  }
  return bytes;
}

Interval OptionValue::AsInterval() const {
  // PostgreSQL reads a bare number as seconds, and nobody means that by retention = 14.
  const bool has_unit = HasUnit(text_);
  Interval value{};
  try {
    value = pg::Call([&] {
      return *DatumGetIntervalP(DirectFunctionCall3(interval_in, CStringGetDatum(text_.c_str()),
                                                    ObjectIdGetDatum(InvalidOid),
                                                    Int32GetDatum(-1)));
    });
  } catch (const pg::PostgresError& error) {
    if (!IsDataException(error)) throw;
  }
  const double days = value.month * double{DAYS_PER_YEAR} / MONTHS_PER_YEAR + value.day +
                      static_cast<double>(value.time) / USECS_PER_DAY;
  if (!has_unit || value.month < 0 || value.day < 0 || value.time < 0 || days == 0 ||
      days > kLongestIntervalDays) {
    throw Invalid("Valid values are positive intervals of up to 1000 years.")
        .Hint("Give a unit, as in '10s' or '14 days'.");
  }
  return value;
}

int64_t OptionValue::AsDuration() const {
  const Interval value = AsInterval();
  if (value.month != 0) {
    throw Invalid("Months and years have no fixed length.").Hint("Use days, such as '30 days'.");
  }
  return value.day * USECS_PER_DAY + value.time;
}

std::vector<ListedColumn> OptionValue::AsColumns(bool allow_directions) const {
  auto columns = ParseColumnList(text_, allow_directions);
  if (!columns) {
    throw Invalid(allow_directions
                      ? "The value must list column names, each with an optional ASC or DESC and "
                        "NULLS FIRST or NULLS LAST."
                      : "The value must list column names.");
  }
  if (columns->size() > MaxHeapAttributeNumber) throw Invalid("It lists too many columns.");
  for (size_t i = 0; i < columns->size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if ((*columns)[i].name != (*columns)[j].name) continue;
      throw Invalid(Format("Column \"%s\" is listed twice.", (*columns)[i].name.c_str()));
    }
  }
  return *std::move(columns);
}

}  // namespace columnar
