#include "ingest/database/report.h"

#include <chrono>
#include <cstdio>
#include <mutex>
#include <set>

namespace columnar::ingest {

void Report(const std::string& message) {
  std::fprintf(stderr, "columnar-ingest: %s\n", message.c_str());
}

void ReportRarely(const std::string& message) {
  constexpr size_t kMostInMinute = 50;
  static std::mutex mutex;
  static std::set<std::string> reported;
  static std::chrono::steady_clock::time_point since;

  const std::lock_guard lock(mutex);
  const auto now = std::chrono::steady_clock::now();
  if (now - since > std::chrono::minutes(1)) {
    reported.clear();
    since = now;
  }
  if (reported.size() < kMostInMinute && reported.insert(message).second) Report(message);
}

}  // namespace columnar::ingest
