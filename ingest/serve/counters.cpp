#include "ingest/serve/counters.h"

namespace columnar::ingest {
namespace {

std::string TypeLine(const std::string& name, std::string_view type) {
  return ("# TYPE columnar_ingest_" + name + " ").append(type) + "\n";
}

std::string ValueLine(const std::string& series, uint64_t value) {
  return "columnar_ingest_" + series + " " + std::to_string(value) + "\n";
}

}  // namespace

void Counters::Add(const std::string& name, const std::string& labels, uint64_t count) {
  const std::lock_guard lock(mutex_);
  counts_[name][name + "{" + labels + "}"] += count;
}

std::string Counters::Text() const {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const auto& [name, counts] : counts_) {
    text += TypeLine(name, "counter");
    for (const auto& [series, count] : counts) text += ValueLine(series, count);
  }
  return text;
}

std::string Counters::TextOf(const std::string& name, std::string_view type, uint64_t value) {
  return TypeLine(name, type) + ValueLine(name, value);
}

}  // namespace columnar::ingest
