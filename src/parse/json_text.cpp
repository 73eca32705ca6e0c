#include "parse/json_text.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <bit>

#include "parse/number_text.h"

namespace columnar {
namespace {

// The parser needs up to forty times a document's size in memory.
constexpr size_t kMaxJsonBytes = size_t{256} << 10;
constexpr int kMaxJsonDepth = 64;

using Sixteen = unsigned char __attribute__((vector_size(16)));

// The first quote, backslash or control character, or a place at or past `end`.
const char* FindStringStop(const char* at, const char* end) {
  for (; at < end; at += sizeof(Sixteen)) {
    const auto bytes = LoadWithSlack<Sixteen>(at);
    const auto stops =
        std::bit_cast<std::array<uint64_t, 2>>((bytes == '"') | (bytes == '\\') | (bytes < 0x20));
    if (stops[0] != 0) return at + std::countr_zero(stops[0]) / 8;
    if (stops[1] != 0) return at + 8 + std::countr_zero(stops[1]) / 8;
  }
  return at;
}

// 0 if it is no such escape.
char ShortEscape(char letter) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  const size_t found = kLetters.find(letter);
  return found == std::string_view::npos ? '\0' : "\"\\/\b\f\n\r\t"[found];
}

}  // namespace

bool JsonParser::Parse(std::string_view text) {
  if (text.size() > kMaxJsonBytes) return false;
  at_ = text.data();
  end_ = at_ + text.size();
  text_bytes_ = text.size();
  open_.clear();
  children_.clear();
  unescaped_.clear();
  // Nodes point into it, so it must not move.
  unescaped_.reserve(text.size());
  return ReadValue(root_, 0) && Peek() == '\0' && at_ == end_;
}

inline char JsonParser::Peek() {
  for (; at_ < end_; ++at_) {
    if (*at_ > ' ' || (*at_ != ' ' && *at_ != '\n' && *at_ != '\t' && *at_ != '\r')) return *at_;
  }
  return '\0';
}

inline bool JsonParser::ReadString(std::string_view& value) {
  const char* start = at_;
  at_ = FindStringStop(at_, end_);
  if (at_ >= end_) return false;
  if (*at_ != '"') return ReadEscapedString(start, value);
  value = {start, at_++};
  return true;
}

bool JsonParser::ReadEscapedString(const char* start, std::string_view& value) {
  const size_t first = unescaped_.size();
  for (; at_ < end_; start = at_, at_ = FindStringStop(at_, end_)) {
    unescaped_.append(start, at_ - start);
    const char stop = *at_++;
    if (stop == '"') {
      value = {unescaped_.data() + first, unescaped_.size() - first};
      return true;
    }
    if (stop != '\\' || at_ == end_) return false;
    if (const char plain = ShortEscape(*at_); plain != '\0') {
      unescaped_.push_back(plain);
      ++at_;
      continue;
    }
    uint32_t code_point = 0;
    if (!ReadCodePoint(code_point) || code_point == 0 || (code_point > 0x7F && !allows_utf8_)) {
      return false;
    }
    char bytes[U8_MAX_LENGTH];
    size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, code_point);
    unescaped_.append(bytes, size);
  }
  return false;
}

// What follows the backslash of \uXXXX, and the rest of a surrogate pair.
bool JsonParser::ReadCodePoint(uint32_t& code_point) {
  const auto read_unit = [&](uint32_t& unit) {
    if (end_ - at_ < 5 || *at_++ != 'u') return false;
    for (int i = 0; i < 4; ++i) {
      const int digit = HexDigitValue(*at_++);
      if (digit < 0) return false;
      unit = unit * 16 + digit;
    }
    return true;
  };
  if (!read_unit(code_point)) return false;
  if (!U16_IS_SURROGATE(code_point)) return true;
  uint32_t trail = 0;
  if (!U16_IS_LEAD(code_point) || !ReadWord("\\") || !read_unit(trail) || !U16_IS_TRAIL(trail)) {
    return false;
  }
  code_point = U16_GET_SUPPLEMENTARY(code_point, trail);
  return true;
}

bool JsonParser::ReadWord(std::string_view word) {
  if (!std::string_view(at_, end_).starts_with(word)) return false;
  at_ += word.size();
  return true;
}

inline bool JsonParser::ReadValue(Node& node, int depth) {
  switch (Peek()) {
    case '"': {
      ++at_;
      std::string_view value;
      if (!ReadString(value)) return false;
      node.kind = Kind::kString;
      node.string = value.data();
      node.size = value.size();
      return true;
    }
    case '{':
    case '[':
      return depth < kMaxJsonDepth && ReadContainer(node, depth + 1);
    case 't':
      node.kind = Kind::kTrue;
      return ReadWord("true");
    case 'f':
      node.kind = Kind::kFalse;
      return ReadWord("false");
    case 'n':
      node.kind = Kind::kNull;
      return ReadWord("null");
    default: {
      const std::optional<jsonb::Decimal> number = ReadDecimal(at_, end_);
      if (!number) return false;
      node.kind = Kind::kNumber;
      node.digits = number->digits;
      node.size = number->scale;
      return true;
    }
  }
}

bool JsonParser::ReadContainer(Node& node, int depth) {
  const bool is_object = *at_++ == '{';
  const char closer = is_object ? '}' : ']';
  const size_t first = open_.size();
  if (!Take(closer)) {
    do {
      Node child = {};
      if (is_object && !(Take('"') && ReadString(child.key) && Take(':'))) return false;
      if (!ReadValue(child, depth)) return false;
      open_.push_back(child);
    } while (Take(','));
    if (!Take(closer)) return false;
  }
  if (is_object) SortMembers(first);
  node.kind = is_object ? Kind::kObject : Kind::kArray;
  node.first_child = children_.size();
  node.size = open_.size() - first;
  children_.append(open_.data() + first, node.size);
  open_.resize(first);
  return true;
}

// Of the members with one key, the last counts.
void JsonParser::SortMembers(size_t first) {
  constexpr ptrdiff_t kFewMembers = 24;
  const auto precedes = [](const Node& left, const Node& right) {
    return jsonb::KeyPrecedes(left.key, right.key);
  };
  Node* const begin = open_.data() + first;
  Node* const end = open_.end();
  if (end - begin < 2) return;
  if (end - begin > kFewMembers) {
    std::stable_sort(begin, end, precedes);
  } else {
    // std::stable_sort would allocate.
    for (Node* next = begin + 1; next < end; ++next) {
      const Node member = *next;
      Node* place = next;
      for (; place > begin && precedes(member, place[-1]); --place) *place = place[-1];
      *place = member;
    }
  }
  Node* kept = begin;
  for (Node* next = begin + 1; next < end; ++next) {
    if (next->key != kept->key) ++kept;
    if (kept != next) *kept = *next;
  }
  open_.resize(kept + 1 - open_.data());
}

// `out` is a multiple of four bytes from the document's start. Returns the container's end.
char* JsonParser::WriteContainer(uint32_t flags, std::span<const Node> children, char* out) const {
  const bool is_object = flags == jsonb::kObjectFlag;
  const uint32_t header = flags | children.size();
  std::memcpy(out, &header, sizeof header);
  char* const data = out + sizeof header * (1 + children.size() * (is_object ? 2 : 1));
  char* at = data;
  uint32_t index = 0;
  const auto add_entry = [&](jsonb::Type type, char* end) {
    const uint32_t entry =
        static_cast<uint32_t>(type) << jsonb::kTypeShift |
        (index % jsonb::kOffsetStride == 0 ? jsonb::kHasOffsetFlag | (end - data) : end - at);
    std::memcpy(out + ++index * sizeof entry, &entry, sizeof entry);
    at = end;
  };
  const auto add_string = [&](std::string_view bytes) {
    CopyWithSlack(bytes.data(), bytes.size(), at);
    add_entry(jsonb::Type::kString, at + bytes.size());
  };
  const auto padded = [&] {
    std::memset(at, 0, 4);
    return at + ((data - at) & 3);
  };
  if (is_object) {
    for (const Node& child : children) add_string(child.key);
  }
  for (const Node& child : children) {
    if (child.kind == Kind::kString) {
      add_string({child.string, child.size});
    } else if (child.kind == Kind::kNumber) {
      char* number = padded();
      add_entry(jsonb::Type::kNumber,
                number + jsonb::WriteDecimal({child.digits, static_cast<int>(child.size)}, number));
    } else if (child.kind >= Kind::kArray) {
      add_entry(jsonb::Type::kContainer,
                WriteContainer(child.kind == Kind::kObject ? jsonb::kObjectFlag : jsonb::kArrayFlag,
                               {children_.data() + child.first_child, child.size}, padded()));
    } else {
      static_assert(static_cast<int>(Kind::kNull) == static_cast<int>(jsonb::Type::kNull));
      add_entry(static_cast<jsonb::Type>(child.kind), at);
    }
  }
  return at;
}

void JsonParser::Write(Buffer<char>& out) const {
  constexpr size_t kMostBytesForNode = 2 * sizeof(uint32_t) + 4 + jsonb::kMaxNumberBytes;
  const size_t start = out.size();
  out.resize(start + text_bytes_ + (children_.size() + 1) * kMostBytesForNode);
  const char* end =
      root_.kind < Kind::kArray
          ? WriteContainer(jsonb::kArrayFlag | jsonb::kScalarFlag, {&root_, 1}, &out[start])
          : WriteContainer(root_.kind == Kind::kObject ? jsonb::kObjectFlag : jsonb::kArrayFlag,
                           {children_.data() + root_.first_child, root_.size}, &out[start]);
  out.resize(end - out.data());
}

}  // namespace columnar
