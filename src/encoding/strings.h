#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/column.h"
#include "encoding/encoding.h"

namespace columnar {

// Byte strings that lie end to end in a Buffer.
class StringList {
 public:
  StringList(std::span<const uint32_t> offsets, const char* bytes)
      : offsets_(offsets), bytes_(bytes) {}
  static StringList EntriesOf(const Column& column) {
    return {column.offsets, column.bytes.data()};
  }

  uint32_t size() const { return offsets_.empty() ? 0 : offsets_.size() - 1; }
  std::string_view operator[](uint32_t index) const {
    return {bytes_ + offsets_[index], offsets_[index + 1] - offsets_[index]};
  }
  std::string_view Joined() const {
    if (offsets_.empty()) return {};
    return {bytes_ + offsets_.front(), offsets_.back() - offsets_.front()};
  }

 private:
  std::span<const uint32_t> offsets_;
  const char* bytes_;
};

// Writes 1 to kMaxStreamValues strings. The reader must know their number.
void EncodeStrings(StringList values, Encoder& out);

// Replaces the entries of `out` with the wanted strings, and changes nothing else in it.
void DecodeStrings(ByteReader& in, uint32_t count, Wanted wanted, Column& out);

// The same, but if that is quicker the entries are in another order. Then `entry_of` names the
// entry of each wanted string, and otherwise it is left empty.
void DecodeStringsInAnyOrder(ByteReader& in, uint32_t count, Wanted wanted, Column& out,
                             Buffer<uint16_t>& entry_of);

}  // namespace columnar
