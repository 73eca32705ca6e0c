#include "ingest/formats/continuation.h"

#include "ingest/records/ascii.h"

namespace columnar::ingest {
namespace {

bool StartsWithAny(std::string_view line, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return line.starts_with(start); });
}

// java.io.IOException: closed, or KeyError: 'id'
bool NamesException(std::string_view line) {
  constexpr size_t kLongestName = 300;
  line = line.substr(0, kLongestName);
  const std::string_view name = line.substr(0, line.find_first_of(":\n"));
  return name.find(' ') == std::string_view::npos && name != "Error" &&
         (name.ends_with("Exception") || name.ends_with("Error"));
}

}  // namespace

size_t Indentation(std::string_view line) {
  return std::min(line.size(), line.find_first_not_of(" \t"));
}

bool IsPartOfTrace(std::string_view line) {
  return StartsWithAny(line, {"Caused by: ", "Traceback (most recent call last)", "--- End of ",
                              "During handling of the above", "The above exception was",
                              "goroutine ", "created by ", "}", "]"}) ||
         NamesException(line);
}

bool Continues(std::string_view entry, std::string_view line) {
  if (Indentation(line) > Indentation(entry)) return true;
  const size_t last_break = entry.rfind('\n');
  const std::string_view last_line = entry.substr(last_break + 1);
  const bool follows_frame = last_break != std::string_view::npos && Indentation(last_line) > 0;
  // Exceptions that follow one another with no line between them are entries of their own.
  if (NamesException(line) && NamesException(entry)) return false;
  if (IsPartOfTrace(line)) return true;
  // Go does not indent a frame's function.
  return line.ends_with(')') && line.find('.') < line.find(' ') &&
         (follows_frame || last_line.starts_with("goroutine "));
}

}  // namespace columnar::ingest
