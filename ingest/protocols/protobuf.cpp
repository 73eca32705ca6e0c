#include "ingest/protocols/protobuf.h"

#include <bit>
#include <cstring>

#include "ingest/records/copy_rows.h"

namespace columnar::ingest {
namespace {

[[noreturn]] void RefuseProtobuf(const char* cause) {
  throw Refusal(std::string("invalid protobuf: ") + cause);
}

}  // namespace

bool Fields::Next() {
  try {
    if (!reader_.next()) return false;
    key_ = reader_.tag_and_type();
    switch (reader_.wire_type()) {
      case protozero::pbf_wire_type::varint:
        number_ = reader_.get_uint64();
        break;
      case protozero::pbf_wire_type::fixed64:
        number_ = reader_.get_fixed64();
        break;
      case protozero::pbf_wire_type::fixed32:
        number_ = reader_.get_fixed32();
        break;
      default:
        const protozero::data_view view = reader_.get_view();
        bytes_ = {view.data(), view.size()};
    }
    return true;
  } catch (const protozero::exception& problem) {
    RefuseProtobuf(problem.what());
  }
}

double Fields::real() const { return std::bit_cast<double>(number_); }

void Fields::AppendFixed64s(std::vector<uint64_t>& out) const {
  static_assert(std::endian::native == std::endian::little);
  if (key_ != Delimited(key_ >> 3)) return out.push_back(number_);
  if (bytes_.size() % sizeof(uint64_t) != 0) RefuseProtobuf("a packed field is cut short");
  for (size_t at = 0; at < bytes_.size(); at += sizeof(uint64_t)) {
    std::memcpy(&out.emplace_back(), &bytes_[at], sizeof(uint64_t));
  }
}

void Fields::AppendVarints(std::vector<uint64_t>& out) const {
  if (key_ != Delimited(key_ >> 3)) return out.push_back(number_);
  try {
    for (const char* at = bytes_.begin(); at != bytes_.end();) {
      CheckDecodedSize(out.size() * 4 * sizeof(uint64_t));
      out.push_back(protozero::decode_varint(&at, bytes_.end()));
    }
  } catch (const protozero::exception& problem) {
    RefuseProtobuf(problem.what());
  }
}

std::string_view BytesOf(std::string_view message, uint32_t field) {
  std::string_view last;
  ForEachField(message, field, [&](std::string_view bytes) { last = bytes; });
  return last;
}

uint64_t NumberOf(std::string_view message, uint32_t key) {
  uint64_t last = 0;
  for (Fields fields(message); fields.Next();) {
    if (fields.key() == key) last = fields.number();
  }
  return last;
}

}  // namespace columnar::ingest
