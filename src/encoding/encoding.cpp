#include "encoding/encoding.h"

#include <array>

namespace columnar {

std::vector<std::string> EncodingNames(EncodingSet encodings) {
  static constexpr std::array kNames = {"constant",   "bit_packed", "delta",      "run_length",
                                        "dictionary", "scaled",     "byte_coded", "decimal",
                                        "float_bits", "plain",      "hex",        "pattern",
                                        "shredded",   "lz4",        "zstd",       "digits"};
  std::vector<std::string> names;
  for (size_t i = 0; i < kNames.size(); ++i) {
    if ((encodings >> i & 1) != 0) names.emplace_back(kNames[i]);
  }
  return names;
}

}  // namespace columnar
