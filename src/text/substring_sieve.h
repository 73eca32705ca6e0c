#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace columnar {

// Turns away most text that holds none of a few strings, in any case or reading, for much less than
// it costs to tokenize it.
class SubstringSieve {
 public:
  // Lets everything through.
  SubstringSieve() = default;
  explicit SubstringSieve(const std::vector<std::string>& strings);

  bool MayHold(std::string_view text) const;

 private:
  // Three of a string's bytes, with the case bit set.
  struct Probe {
    size_t size;
    uint8_t first;
    uint8_t middle;
    uint8_t last;
  };

  bool is_open_ = true;
  std::vector<Probe> probes_;
};

}  // namespace columnar
