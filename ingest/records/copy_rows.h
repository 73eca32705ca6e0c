#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/records/instant.h"
#include "ingest/records/json_writer.h"

namespace columnar::ingest {

struct ColumnDefinition {
  std::string_view name;
  std::string_view type;  // As pg_type names it.
};
using Columns = std::span<const ColumnDefinition>;

// Rows in the binary format of COPY, without its header and trailer.
class CopyRows {
 public:
  // Throws a Refusal once the rows take more than kMostDecodedBytes.
  CopyRows& BeginRow(size_t columns);

  CopyRows& Null();
  CopyRows& SmallInt(int16_t number);
  CopyRows& Int(int32_t number);
  CopyRows& BigInt(int64_t number);
  CopyRows& Double(double number);
  CopyRows& Time(int64_t unix_micros) { return BigInt(unix_micros - kPostgresEpochMicros); }
  CopyRows& Text(std::string_view text);
  CopyRows& Jsonb(const JsonObject& object) { return Jsonb(object.open_text(), '}'); }
  CopyRows& Jsonb(std::string_view open_text, char closer);

  CopyRows& IntOrNull(int32_t number) { return number == 0 ? Null() : Int(number); }
  CopyRows& TextOrNull(std::string_view text) { return text.empty() ? Null() : Text(text); }
  CopyRows& JsonbOrNull(const JsonObject& object) {
    return object.empty() ? Null() : Jsonb(object);
  }

  size_t size() const { return starts_.size(); }
  size_t bytes() const { return bytes_.size() + starts_.size() * sizeof(size_t); }
  std::string_view Slice(size_t first_row, size_t end_row) const;
  void Clear();

 private:
  template <typename Integer>
  CopyRows& Fixed(Integer value);

  std::string bytes_;
  std::vector<size_t> starts_;
};

// The same rows with only the columns that are marked.
std::string KeepColumns(std::string_view rows, const std::vector<bool>& is_kept);

template <typename Integer>
void StoreBigEndian(char* out, Integer value) {
  for (size_t i = 0; i < sizeof value; ++i) {
    out[i] = static_cast<char>(value >> (8 * (sizeof value - 1 - i)));
  }
}

template <typename Integer>
void AppendBigEndian(std::string& out, Integer value) {
  char bytes[sizeof value];
  StoreBigEndian(bytes, value);
  out.append(bytes, sizeof bytes);
}

template <typename Integer>
Integer LoadBigEndian(const char* bytes) {
  uint64_t value = 0;
  for (size_t i = 0; i < sizeof(Integer); ++i) value = value << 8 | static_cast<uint8_t>(bytes[i]);
  return static_cast<Integer>(value);
}

// Throws a Refusal past kMostDecodedBytes.
void CheckDecodedSize(size_t bytes);

}  // namespace columnar::ingest
