#include "text/part/value_term.h"

#include <bit>
#include <cmath>

#include "text/part/part_bytes.h"

namespace columnar {
namespace {

constexpr uint64_t kTermSignBit = uint64_t{1} << 63;

// Makes a float's bits sort as a signed integer. It is its own inverse.
int64_t FlipNegativeFloat(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

void MakeIntegerTerm(int64_t value, Buffer<char>& term) {
  term.clear();
  ByteWriter(term).Fixed(__builtin_bswap64(static_cast<uint64_t>(value) ^ kTermSignBit));
}

void MakeFloatTerm(double value, Buffer<char>& term) {
  if (value == 0) value = 0;
  MakeIntegerTerm(std::isnan(value) ? INT64_MAX : FlipNegativeFloat(std::bit_cast<int64_t>(value)),
                  term);
}

void MakeTextTerm(Tokenizer& tokenizer, std::string_view value, Buffer<char>& term) {
  const std::span<const Token> tokens = tokenizer.Tokenize(value);
  const std::string_view token = tokens.empty() ? std::string_view() : tokenizer.TextOf(tokens[0]);
  term.clear();
  term.append(token.data(), token.size());
  if (token == value) return;
  term.push_back('\0');
  term.append(value.data(), value.size());
}

}  // namespace

ValueTermMaker::ValueTermMaker(const std::optional<Analysis>& analysis) {
  if (analysis) tokenizer_.emplace(*analysis);
}

std::string_view ValueTermMaker::TermOf(const Column& values, uint32_t entry) {
  if (tokenizer_) {
    MakeTextTerm(*tokenizer_, values.BytesOfEntry(entry), term_);
  } else if (IsBytes(values.kind)) {
    return values.BytesOfEntry(entry);
  } else if (IsFloat(values.kind)) {
    MakeFloatTerm(values.floats[entry], term_);
  } else {
    MakeIntegerTerm(values.integers[entry], term_);
  }
  return ViewOf(term_);
}

int64_t IntegerOfTerm(std::string_view term) {
  if (term.size() != sizeof(uint64_t)) part::ThrowDamaged("a number has the wrong length");
  return static_cast<int64_t>(__builtin_bswap64(LoadUnaligned<uint64_t>(term.data())) ^
                              kTermSignBit);
}

double FloatOfTerm(std::string_view term) {
  return std::bit_cast<double>(FlipNegativeFloat(IntegerOfTerm(term)));
}

}  // namespace columnar
