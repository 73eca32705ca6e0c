#pragma once

#include <string_view>

#include "base/buffer.h"
#include "segment/jsonb.h"

namespace columnar {

// Turns JSON text into the very bytes that PostgreSQL's jsonb input gives. It declines what is not
// valid, and what is very large, very deep or has a number of more than 63 bits.
class JsonParser {
 public:
  // Without UTF-8 it declines escapes beyond ASCII.
  explicit JsonParser(bool allows_utf8) : allows_utf8_(allows_utf8) {}

  // `text` lies in a Buffer, and its encoding has been checked.
  bool Parse(std::string_view text);
  // Appends the document that Parse has just accepted, whose text must still be there.
  void Write(Buffer<char>& out) const;

 private:
  enum class Kind : uint8_t { kString, kNumber, kFalse, kTrue, kNull, kArray, kObject };
  struct Node {
    std::string_view key;
    union {
      const char* string;
      int64_t digits;
      size_t first_child;  // in children_
    };
    uint32_t size;  // bytes, decimals or children
    Kind kind;
  };

  bool ReadValue(Node& node, int depth);
  bool ReadContainer(Node& node, int depth);
  bool ReadWord(std::string_view word);
  bool ReadString(std::string_view& value);
  bool ReadEscapedString(const char* start, std::string_view& value);
  bool ReadCodePoint(uint32_t& code_point);
  // Skips white space. 0 at the end.
  char Peek();
  bool Take(char byte) { return Peek() == byte && (++at_, true); }
  void SortMembers(size_t first);

  char* WriteContainer(uint32_t flags, std::span<const Node> children, char* out) const;

  bool allows_utf8_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  size_t text_bytes_ = 0;
  Node root_ = {};
  Buffer<Node> open_;  // the children of the containers that are being read
  Buffer<Node> children_;
  Buffer<char> unescaped_;
};

}  // namespace columnar
