#include "ingest/records/json_writer.h"

#include <charconv>
#include <cmath>

#include "ingest/records/visible_text.h"

namespace columnar::ingest {

void AppendJsonString(std::string& out, std::string_view text) {
  out += '"';
  size_t plain_start = 0;
  for (size_t at = 0; at < text.size();) {
    const char byte = text[at];
    const bool is_syntax = byte == '"' || byte == '\\';
    if (static_cast<signed char>(byte) >= ' ' && !is_syntax) {
      ++at;
      continue;
    }
    const size_t length = StorableCharacter(text.substr(at));
    if (length > 1) {
      at += length;
      continue;
    }
    out.append(text, plain_start, at - plain_start) += '\\';
    if (length == 0) {
      AppendEscapedByte(out, byte);
    } else if (is_syntax) {
      out += byte;
    } else {
      out.append("u00").append(Hex(text.substr(at, 1)));
    }
    plain_start = ++at;
  }
  out.append(text, plain_start) += '"';
}

std::string ShortestText(double number) {
  char digits[32];
  return {digits, std::to_chars(digits, digits + sizeof digits, number).ptr};
}

void AppendJsonNumber(std::string& out, double number) {
  if (std::isfinite(number)) {
    out += ShortestText(number);
  } else {
    out += std::isnan(number) ? R"("NaN")" : number > 0 ? R"("Infinity")" : R"("-Infinity")";
  }
}

std::string& JsonObject::Key(std::string_view key) {
  if (!empty()) text_ += ',';
  AppendJsonString(text_, key);
  return text_ += ':';
}

JsonObject& JsonObject::Text(std::string_view key, std::string_view text) {
  AppendJsonString(Key(key), text);
  return *this;
}

JsonObject& JsonObject::Integer(std::string_view key, int64_t number) {
  return Json(key, std::to_string(number));
}

JsonObject& JsonObject::Json(std::string_view key, std::string_view json) {
  Key(key) += json;
  return *this;
}

}  // namespace columnar::ingest
