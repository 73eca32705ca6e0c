#include "base/byte_reader.h"

#include "base/error.h"

namespace columnar {

void ThrowDamaged(const char* problem) {
  throw Error(sqlstate::kDataCorrupted, "columnar segment is damaged").Detail(problem);
}

uint64_t ByteReader::LongVarint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = Byte();
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  ThrowDamaged("A number is too long.");
}

}  // namespace columnar
