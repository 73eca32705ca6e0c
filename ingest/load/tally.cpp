#include "ingest/load/tally.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace columnar::ingest {

std::string Counted(int64_t count, const char* one, const char* several) {
  std::string digits = std::to_string(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits + " " + (count == 1 ? one : several);
}

void Tally::AddTime(Instant time) {
  first_micros = std::min(first_micros, time.micros);
  last_micros = std::max(last_micros, time.micros);
}

void Tally::Add(const Tally& more) {
  if (lines == 0) known_lines = more.known_lines;
  entries += more.entries;
  lines += more.lines;
  entries_with_no_time += more.entries_with_no_time;
  entries_with_escapes += more.entries_with_escapes;
  first_micros = std::min(first_micros, more.first_micros);
  last_micros = std::max(last_micros, more.last_micros);
  assumed_zone |= more.assumed_zone;
  if (!assumed_year) assumed_year = more.assumed_year;
}

std::string Tally::Describe(const std::string& name, const std::string& zone) const {
  std::string text = name + ": " + Counted(entries, "entry", "entries");
  if (entries > 0) {
    text += " in " + Counted(lines, "line", "lines") + ", from " + TimeText(first_micros) + " to " +
            TimeText(last_micros);
  }
  if (known_lines > 0)
    text += "; " + Counted(known_lines, "line was", "lines were") + " loaded before";
  if (entries == 0) return text;
  if (assumed_zone && !zone.empty())
    text += "\n  Times with no zone were read as " + zone + "; --zone names another.";
  if (assumed_year) {
    text += "\n  Times have no year. By the file's date it begins in " +
            std::to_string(*assumed_year) + "; --year names another.";
  }
  if (entries_with_no_time > 0) {
    text += "\n  " + Counted(entries_with_no_time, "entry has", "entries have") +
            " no time, and took a neighbour's or the file's; see --time-format.";
  }
  if (entries_with_escapes > 0) {
    text += "\n  " + Counted(entries_with_escapes, "entry has", "entries have") +
            " zero bytes or invalid UTF-8, kept as \\xNN; see --encoding.";
  }
  return text;
}

Progress::~Progress() {
  if (is_on_screen_) std::fputs("\r\x1B[K", stderr);
}

void Progress::Show(double fraction, int64_t entries) {
  static const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (Clock::now() - shown_at_ < std::chrono::milliseconds(is_terminal ? 100 : 2000)) return;
  shown_at_ = Clock::now();
  is_on_screen_ = is_terminal;
  const std::string percent =
      fraction > 0 ? std::to_string(static_cast<int>(100 * fraction)) + "%, " : "";
  std::fprintf(stderr, "%s%s: %s%s%s", is_terminal ? "\r" : "", name_.c_str(), percent.c_str(),
               Counted(entries, "entry", "entries").c_str(), is_terminal ? "\x1B[K" : "\n");
}

}  // namespace columnar::ingest
