#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace columnar::ingest {

// What /metrics shows, in Prometheus's text format. Labels must be our own words.
class Counters {
 public:
  void Add(const std::string& name, const std::string& labels, uint64_t count);
  std::string Text() const;

  static std::string TextOf(const std::string& name, std::string_view type, uint64_t value);

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::map<std::string, uint64_t>> counts_;
};

}  // namespace columnar::ingest
