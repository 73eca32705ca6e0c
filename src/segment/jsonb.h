#pragma once

// PostgreSQL's binary jsonb (see its utils/jsonb.h), read and written without its headers. Reading
// checks every offset, and raises kDataCorrupted rather than leave the document.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/byte_reader.h"
#include "base/byte_writer.h"

namespace columnar::jsonb {

// A container is a header, an entry for each child (an object's keys, then its values), and their
// data. Numbers and containers are padded to begin at a multiple of four bytes.
inline constexpr uint32_t kCountMask = 0x0FFFFFFF;
inline constexpr uint32_t kScalarFlag = 0x10000000;
inline constexpr uint32_t kObjectFlag = 0x20000000;
inline constexpr uint32_t kArrayFlag = 0x40000000;

// An entry holds a type and a length, or for every 32nd child the offset of its end.
inline constexpr uint32_t kLengthMask = 0x0FFFFFFF;
inline constexpr uint32_t kHasOffsetFlag = 0x80000000;
inline constexpr int kTypeShift = 28;
inline constexpr uint32_t kOffsetStride = 32;

enum class Type : uint8_t {
  kString = 0,
  kNumber = 1,
  kFalse = 2,
  kTrue = 3,
  kNull = 4,
  kContainer = 5,
};

inline Type TypeOfEntry(uint32_t entry) { return static_cast<Type>(entry >> kTypeShift & 7); }
inline bool IsAligned(Type type) { return type == Type::kNumber || type == Type::kContainer; }

struct Value {
  Type type = Type::kNull;
  std::string_view bytes;  // without padding
};

inline bool IsObject(Value value) {
  return value.type == Type::kContainer && value.bytes.size() >= sizeof(uint32_t) &&
         (LoadUnaligned<uint32_t>(value.bytes.data()) & ~kCountMask) == kObjectFlag;
}

// What a document holds. A scalar is stored as an array of one, which this undoes.
Value Root(std::string_view document);

// The inverse of Root.
void WriteDocument(Value value, ByteWriter& out);

// Nothing if `value` is no object, or lacks the key.
std::optional<Value> FindKey(Value value, std::string_view key);

// An array's elements, or an object's keys and then its values.
void ListChildren(std::string_view container, Buffer<Value>& out);

struct Member {
  std::string_view key;
  Value value;
};

inline bool KeyPrecedes(std::string_view left, std::string_view right) {
  return left.size() != right.size() ? left.size() < right.size() : left < right;
}

// Returns false unless `bytes` are an object that WriteObject would write in just that way, as
// PostgreSQL does.
bool SplitObject(std::string_view bytes, Buffer<Member>& out);

// `members` are in the order of their keys, and lie in Buffers other than `out`.
void WriteObject(std::span<const Member> members, Buffer<char>& out);

// The integer that a number's bytes stand for, if WriteInteger would give those very bytes.
std::optional<int64_t> ToInteger(std::string_view number);

// digits / 10^scale, shown with `scale` decimals.
struct Decimal {
  int64_t digits = 0;
  int scale = 0;
};
inline constexpr int kMaxDecimalScale = 63;

// Likewise, for a number that has decimals.
std::optional<Decimal> ToDecimal(std::string_view number);

// These return the size that they wrote.
inline constexpr size_t kMaxNumberBytes = 18;
size_t WriteInteger(int64_t value, char* out);
size_t WriteDecimal(Decimal value, char* out);

}  // namespace columnar::jsonb
