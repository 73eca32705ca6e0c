#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

namespace columnar {

// Converts between UTC and a zone's clock, in PostgreSQL's microseconds since 2000.
class LocalTime {
 public:
  // A stretch of time with one offset.
  struct Span {
    int64_t first = 0;
    int64_t last = -1;   // included
    int64_t offset = 0;  // by which the clock is ahead of UTC
  };
  // Gives a span that holds a moment, and lasts until the next change. Runs on the host thread.
  using Question = std::function<Span(int64_t moment)>;

  // Without a question, the clock is UTC.
  explicit LocalTime(Question question = nullptr);

  // These decline what is far from our times.
  std::optional<int64_t> FromUtc(int64_t moment);
  std::optional<int64_t> ToUtc(int64_t local);

 private:
  Span SpanAround(int64_t moment);

  Question question_;
  Span latest_;
  std::map<int64_t, Span> spans_;  // by their ends
};

}  // namespace columnar
