#include "workload/policy.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
#include <utility>

#include "base/error.h"

namespace columnar::workload {
namespace {

constexpr size_t kMaxTextBytes = 8192;
constexpr std::string_view kBlanks = " \t\r\n\f\v";
constexpr std::string_view kComparisonCharacters = "<>=!";
constexpr std::string_view kWordEnds = " \t\r\n\f\v<>=!,'\"";

struct Unit {
  std::string_view name;
  double factor;
};

constexpr Unit kTimeUnits[] = {{"", 1e3},    {"us", 1},   {"ms", 1e3}, {"s", 1e6},
                               {"min", 6e7}, {"h", 36e8}, {"d", 864e8}};
constexpr Unit kRowUnits[] = {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}};
constexpr Unit kByteUnits[] = {{"", 1},        {"b", 1},       {"kb", 0x1p10},
                               {"mb", 0x1p20}, {"gb", 0x1p30}, {"tb", 0x1p40}};

struct Measure {
  std::string_view name;
  int64_t Usage::*member;
  std::span<const Unit> units;
  const char* unit_names;
};

constexpr char kRowUnitNames[] = "k (thousand), M (million) and G (billion)";
constexpr char kByteUnitNames[] = "B, kB, MB, GB and TB";
constexpr Measure kMeasures[] = {
    {"query_time", &Usage::microseconds, kTimeUnits, "us, ms, s, min, h and d"},
    {"scan_rows", &Usage::rows, kRowUnits, kRowUnitNames},
    {"be_scan_rows", &Usage::rows, kRowUnits, kRowUnitNames},
    {"scan_bytes", &Usage::bytes, kByteUnits, kByteUnitNames},
    {"be_scan_bytes", &Usage::bytes, kByteUnits, kByteUnitNames},
    {"query_be_memory_bytes", &Usage::peak_memory, kByteUnits, kByteUnitNames},
    {"query_memory_bytes", &Usage::peak_memory, kByteUnits, kByteUnitNames}};

Error Invalid(std::string message) {
  return {sqlstate::kInvalidParameterValue, std::move(message)};
}

std::string Lowered(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lowered;
}

std::string_view Trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

class Scanner {
 public:
  Scanner(std::string_view text, const char* subject) : rest_(Trimmed(text)), subject_(subject) {
    if (text.size() > kMaxTextBytes) {
      throw Error(sqlstate::kProgramLimitExceeded,
                  Format("workload policy %s are longer than %zu bytes", subject, kMaxTextBytes));
    }
    if (AtEnd()) throw Invalid(Format("workload policy has no %s", subject));
  }

  bool AtEnd() const { return rest_.empty(); }
  bool AtQuote() const { return rest_.starts_with('\'') || rest_.starts_with('"'); }
  bool AtSeparator() const { return rest_.starts_with(',') || Lowered(NextWord()) == "and"; }

  std::string Word(const char* expected) {
    if (NextWord().empty()) Fail(expected);
    return Take(NextWord().size());
  }

  std::string Comparison() {
    const size_t length = std::min(rest_.find_first_not_of(kComparisonCharacters), rest_.size());
    if (length == 0) Fail("a comparison");
    return Take(length);
  }

  // A quote inside is doubled, as in SQL.
  std::string Quoted(const char* expected) {
    if (!AtQuote()) Fail(expected);
    std::string text;
    for (size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == rest_[0] && (++i == rest_.size() || rest_[i] != rest_[0])) {
        Take(i);
        return text;
      }
      text += rest_[i];
    }
    Fail("a closing quote");
  }

  // Moves past the end of an item. Returns whether another follows.
  bool NextItem() {
    if (AtEnd()) return false;
    if (!AtSeparator()) Fail("a comma");
    Take(std::max<size_t>(1, NextWord().size()));
    return true;
  }

 private:
  std::string_view NextWord() const { return rest_.substr(0, rest_.find_first_of(kWordEnds)); }

  std::string Take(size_t length) {
    std::string taken(rest_.substr(0, length));
    rest_ = Trimmed(rest_.substr(length));
    return taken;
  }

  [[noreturn]] void Fail(const char* expected) const {
    const std::string place = AtEnd() ? "the end" : '"' + std::string(rest_) + '"';
    throw Invalid(
        Format("invalid workload policy %s: expected %s at %s", subject_, expected, place.c_str()));
  }

  std::string_view rest_;
  const char* subject_;
};

double ParseAmount(const Measure& measure, const std::string& text) {
  const char* name = measure.name.data();
  const char* end = text.data() + text.size();
  double number = 0;
  const auto [unit_start, failure] = std::from_chars(text.data(), end, number);
  if (failure != std::errc() || !std::isfinite(number) || number < 0) {
    throw Invalid(Format("invalid value \"%s\" for condition %s", text.c_str(), name))
        .Hint("Give a number that is not negative, with or without a unit.");
  }
  const std::string unit_name(Trimmed({unit_start, end}));
  const auto unit = std::ranges::find(measure.units, Lowered(unit_name), &Unit::name);
  if (unit == measure.units.end()) {
    throw Invalid(Format("invalid unit \"%s\" for condition %s", unit_name.c_str(), name))
        .Hint(Format("Valid units are %s.", measure.unit_names));
  }
  if (number * unit->factor >= 0x1p62) {
    throw Invalid(Format("value \"%s\" is out of range for condition %s", text.c_str(), name));
  }
  return number * unit->factor;
}

Threshold ParseThreshold(const Measure& measure, Scanner& scanner) {
  const std::string comparison = scanner.Comparison();
  if (comparison != ">" && comparison != ">=" && comparison != "<" && comparison != "<=") {
    throw Invalid(Format("invalid comparison \"%s\" for condition %s", comparison.c_str(),
                         measure.name.data()))
        .Hint("Use >, >=, < or <=.");
  }
  std::string text = scanner.AtQuote() ? scanner.Quoted("a number") : scanner.Word("a number");
  const bool lacks_unit = !text.empty() && text.back() >= '0' && text.back() <= '9';
  if (lacks_unit && !scanner.AtEnd() && !scanner.AtSeparator())
    text += ' ' + scanner.Word("a unit");
  const double amount = ParseAmount(measure, text);
  const bool bound_is_above = comparison == ">" || comparison == "<=";
  return {
      measure.member, comparison[0] == '>',
      bound_is_above ? static_cast<int64_t>(amount) + 1 : static_cast<int64_t>(std::ceil(amount))};
}

UserCondition ParseUserCondition(Scanner& scanner) {
  const std::string comparison = scanner.Comparison();
  if (comparison != "=" && comparison != "!=" && comparison != "<>") {
    throw Invalid(Format("invalid comparison \"%s\" for condition username", comparison.c_str()))
        .Hint("Use = or <>.");
  }
  std::string name = scanner.AtQuote() ? scanner.Quoted("a name") : Lowered(scanner.Word("a name"));
  if (name.empty()) throw Invalid("condition username has an empty name");
  return {std::move(name), comparison == "="};
}

void AddSetting(const std::string& text, Actions& actions) {
  const size_t equals = text.find('=');
  std::string name = Lowered(Trimmed(std::string_view(text).substr(0, equals)));
  if (equals == std::string::npos || name.empty()) {
    throw Invalid(Format("invalid setting \"%s\" for action set_session_variable", text.c_str()))
        .Hint("Write it as 'name=value'.");
  }
  std::string value(Trimmed(std::string_view(text).substr(equals + 1)));
  const bool is_group = name == kGroupSetting || name == "workload_group";
  if (is_group ? !actions.group.empty()
               : std::ranges::count(actions.settings, name, &Setting::name) != 0) {
    throw Invalid(Format("workload policy sets \"%s\" twice", name.c_str()));
  }
  if (!is_group) {
    actions.settings.push_back({std::move(name), std::move(value)});
  } else if (value.empty()) {
    throw Invalid(Format("setting \"%s\" names no group", name.c_str()));
  } else {
    actions.group = std::move(value);
  }
}

ActionKind ParseActionKind(const std::string& word) {
  const std::string name = Lowered(word);
  if (name == "cancel_query") return ActionKind::kCancel;
  if (name == "log_query") return ActionKind::kLog;
  if (name == "set_session_variable") return ActionKind::kSet;
  throw Invalid(Format("unrecognized workload policy action \"%s\"", word.c_str()))
      .Hint("The actions are cancel_query, log_query and set_session_variable.");
}

}  // namespace

bool Conditions::HoldFor(std::string_view user) const {
  return std::ranges::all_of(users, [&](const UserCondition& condition) {
    return (condition.name == user) == condition.equal;
  });
}

Conditions ParseConditions(std::string_view text) {
  Conditions conditions;
  Scanner scanner(text, "conditions");
  do {
    const std::string word = scanner.Word("a condition");
    const std::string name = Lowered(word);
    const auto* measure = std::ranges::find(kMeasures, name, &Measure::name);
    if (measure != std::end(kMeasures)) {
      conditions.thresholds.push_back(ParseThreshold(*measure, scanner));
    } else if (name == "username") {
      conditions.users.push_back(ParseUserCondition(scanner));
    } else {
      throw Invalid(Format("unrecognized workload policy condition \"%s\"", word.c_str()))
          .Hint(
              "The conditions are query_time, scan_rows, scan_bytes, query_memory_bytes and "
              "username.");
    }
  } while (scanner.NextItem());
  return conditions;
}

Actions ParseActions(std::string_view text) {
  Actions actions;
  Scanner scanner(text, "actions");
  const std::string first = scanner.Word("an action");
  actions.kind = ParseActionKind(first);
  while (true) {
    if (actions.kind == ActionKind::kSet) AddSetting(scanner.Quoted("'name=value'"), actions);
    if (!scanner.NextItem()) return actions;
    const std::string next = scanner.Word("an action");
    if (ParseActionKind(next) != ActionKind::kSet || actions.kind != ActionKind::kSet) {
      throw Invalid(Format("action %s cannot be combined with %s", next.c_str(), first.c_str()))
          .Hint("Create a policy for each.");
    }
  }
}

}  // namespace columnar::workload
