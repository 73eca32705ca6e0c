#pragma once

// The spellings of ISO 8601 that mean the same under every DateStyle. These give nothing for any
// other text, valid or not.

#include <cstdint>
#include <optional>
#include <string_view>

namespace columnar {

// In days from 2000-01-01.
std::optional<int32_t> ParseDate(std::string_view text);

struct ParsedTime {
  int64_t local_microseconds = 0;  // from 2000-01-01 00:00
  std::optional<int32_t> seconds_east;
  int decimals = 0;
};
std::optional<ParsedTime> ParseTime(std::string_view text);

}  // namespace columnar
