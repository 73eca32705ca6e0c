#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// Keeps simdjson's header, which is slow to compile, in one file.
namespace columnar::ingest {

// Valid until its parser is used again.
class JsonValue {
 public:
  enum class Kind : uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };
  using Handle = std::array<uintptr_t, 2>;

  explicit JsonValue(Handle handle) : handle_(handle) {}

  Kind kind() const;
  std::optional<std::string_view> AsString() const;
  std::optional<bool> AsBoolean() const;
  std::optional<JsonValue> Member(std::string_view key) const;
  // Empty unless the member is a string.
  std::string_view StringMember(std::string_view key) const;

  // These throw BadRecord for a value of another kind.
  void ForEachElement(const std::function<void(JsonValue)>& visit) const;
  void ForEachMember(const std::function<void(std::string_view, JsonValue)>& visit) const;

  void AppendJson(std::string& out) const;
  // A string's contents, or the JSON of anything else.
  std::string ToText() const;

 private:
  Handle handle_;
};

// What JSON forbids but programs write is read too: raw control characters, invalid UTF-8, half a
// surrogate pair, and NaN. A number that neither 64 bits nor a double can hold becomes a string.
class JsonParser {
 public:
  explicit JsonParser(int deepest_nesting);
  ~JsonParser();

  std::optional<JsonValue> TryParse(std::string_view text);
  // Throws a Refusal.
  JsonValue Parse(std::string_view text);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace columnar::ingest
