#pragma once

#include <protozero/pbf_reader.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/records/refusal.h"

namespace columnar::ingest {

// A field's number with its wire type. So a field of an unexpected type is skipped as unknown.
constexpr uint32_t Varint(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}
constexpr uint32_t Fixed32(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::fixed32);
}
constexpr uint32_t Fixed64(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::fixed64);
}
constexpr uint32_t Delimited(uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

// The fields of a message, each read whole, so that one that nobody asks for needs no skipping.
// Throws a Refusal where the message is malformed.
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}

  bool Next();

  uint32_t key() const { return key_; }
  std::string_view bytes() const { return bytes_; }
  uint64_t number() const { return number_; }
  int64_t signed_number() const { return static_cast<int64_t>(number_); }
  int32_t zigzag() const { return protozero::decode_zigzag32(static_cast<uint32_t>(number_)); }
  double real() const;

  // Adds the values of a repeated field, packed or not.
  void AppendFixed64s(std::vector<uint64_t>& out) const;
  void AppendVarints(std::vector<uint64_t>& out) const;

 private:
  protozero::pbf_reader reader_;
  uint32_t key_ = 0;
  std::string_view bytes_;
  uint64_t number_ = 0;
};

template <typename Visit>
void ForEachField(std::string_view message, uint32_t field, const Visit& visit) {
  for (Fields fields(message); fields.Next();) {
    if (fields.key() == Delimited(field)) visit(fields.bytes());
  }
}

// A string or message, which is empty if it is missing.
std::string_view BytesOf(std::string_view message, uint32_t field);
uint64_t NumberOf(std::string_view message, uint32_t key);

}  // namespace columnar::ingest
