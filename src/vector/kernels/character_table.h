#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_map>

namespace columnar {

// What only PostgreSQL knows of the characters beyond ASCII, asked for as they occur.
class CharacterTable {
 public:
  // Runs on the host thread.
  using Question = std::function<uint32_t(std::string_view character)>;

  explicit CharacterTable(Question question = nullptr) : question_(std::move(question)) {}

  // `character` is one to four bytes, the last of which is not ASCII.
  uint32_t operator[](std::string_view character);

 private:
  // The characters that differ only in their last six bits, which tend to occur together.
  using Page = std::array<uint32_t, 64>;

  Question question_;
  std::unordered_map<uint32_t, Page> pages_;
};

}  // namespace columnar
