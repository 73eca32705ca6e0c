#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "text/analysis.h"

namespace columnar {

// A quick test, which is false for most lines.
bool MayHaveOtherReadings(std::string_view text);

// The ways to read a text other than as it is written. "C:\new" and "failed\nretry" differ only to
// a person, so each kind of escape is both decoded and left alone, in every combination.
class OtherReadings {
 public:
  // Returns true to stop.
  using Visitor = std::function<bool(std::string_view reading)>;

  explicit OtherReadings(const Analysis& analysis);

  // Returns whether the visitor stopped it.
  bool Any(std::string_view text, const Visitor& visit) { return AnyFrom(0, text, visit); }

 private:
  struct Step {
    bool (*decode)(std::string_view text, Buffer<char>& out);
    Buffer<char> reading;
  };

  bool AnyFrom(size_t first_step, std::string_view text, const Visitor& visit);

  std::vector<Step> steps_;
};

}  // namespace columnar
