#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Writes JSON that jsonb accepts, whatever bytes it is given.
namespace columnar::ingest {

void AppendJsonString(std::string& out, std::string_view text);
// NaN and the infinities become strings.
void AppendJsonNumber(std::string& out, double number);
// The shortest text that reads back as the same number.
std::string ShortestText(double number);

// Puts a comma before every element of an open array or object but its first.
inline void AppendJsonComma(std::string& out) {
  if (out.back() != '[' && out.back() != '{') out += ',';
}

class JsonObject {
 public:
  // Returns the text, to which the caller appends the value.
  std::string& Key(std::string_view key);

  JsonObject& Text(std::string_view key, std::string_view text);
  JsonObject& Integer(std::string_view key, int64_t number);
  JsonObject& Json(std::string_view key, std::string_view json);

  // These leave out an empty or zero value, as protobuf does.
  JsonObject& TextIfAny(std::string_view key, std::string_view text) {
    return text.empty() ? *this : Text(key, text);
  }
  JsonObject& IntegerIfAny(std::string_view key, int64_t number) {
    return number == 0 ? *this : Integer(key, number);
  }

  bool empty() const { return text_.size() == 1; }
  void Clear() { text_.resize(1); }
  // Without the closing brace.
  std::string_view open_text() const { return text_; }
  std::string Closed() const { return text_ + '}'; }

 private:
  std::string text_ = "{";
};

}  // namespace columnar::ingest
