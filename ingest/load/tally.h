#pragma once

#include <optional>
#include <string>

#include "ingest/database/connection.h"
#include "ingest/records/instant.h"

namespace columnar::ingest {

// What has been loaded of one file.
struct Tally {
  void AddTime(Instant time);
  void Add(const Tally& more);
  // A line, and below it what the user should know of how the times and bytes were read.
  std::string Describe(const std::string& name, const std::string& zone) const;

  int64_t entries = 0;
  int64_t lines = 0;
  int64_t known_lines = 0;  // Loaded by an earlier run.
  int64_t entries_with_no_time = 0;
  int64_t entries_with_escapes = 0;
  int64_t first_micros = INT64_MAX;
  int64_t last_micros = INT64_MIN;
  bool assumed_zone = false;
  std::optional<int> assumed_year;
};

// 1,234 lines
std::string Counted(int64_t count, const char* one, const char* several);

// A line on standard error, which a terminal shows in place.
class Progress {
 public:
  explicit Progress(std::string name) : name_(std::move(name)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // A fraction of 0 is unknown.
  void Show(double fraction, int64_t entries);

 private:
  std::string name_;
  Clock::time_point shown_at_ = Clock::now();
  bool is_on_screen_ = false;
};

}  // namespace columnar::ingest
