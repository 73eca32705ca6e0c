#pragma once

// The pairs of a line such as: level=warn msg="disk \"a\" is full" took=12ms

#include <optional>
#include <string_view>

#include "base/buffer.h"

namespace columnar {

// A key is a whole word before an equals sign. Other text between the pairs is passed over.
class LogfmtReader {
 public:
  void Start(std::string_view line) { rest_ = line; }
  // Moves to the next pair, if there is one.
  bool Next();

  std::string_view key() const { return key_; }
  // Without its quotes and escapes. It is valid until the next call.
  std::string_view Value();

  // The value of the key's last pair, as for jsonb.
  std::optional<std::string_view> Find(std::string_view line, std::string_view key);

 private:
  std::string_view rest_;
  std::string_view key_;
  std::string_view written_value_;
  bool is_quoted_ = false;
  Buffer<char> value_;
};

}  // namespace columnar
