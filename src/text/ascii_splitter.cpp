#include "text/ascii_splitter.h"

#include <bit>
#include <cstring>

#include "text/cancel_pacer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "text/ascii_splitter.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace columnar::HWY_NAMESPACE {

// Works on `words` times 64 bytes. Returns whether they are all ASCII.
bool ClassifyAsciiBytes(uint8_t* bytes, size_t words, bool lower_case, uint64_t* alphanumeric,
                        uint64_t* letters, uint64_t* recased) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<uint8_t, 64> tag;
  const auto between = [&](const uint8_t* at, uint8_t set_bits, uint8_t first,
                           uint8_t last) HWY_ATTR {
    const auto shifted =
        hn::Sub(hn::Or(hn::LoadU(tag, at), hn::Set(tag, set_bits)), hn::Set(tag, first));
    return hn::Lt(shifted, hn::Set(tag, last - first + 1));
  };
  uint64_t beyond_ascii = 0;
  for (size_t word = 0; word < words; ++word) {
    uint64_t digit_bits = 0;
    uint64_t letter_bits = 0;
    uint64_t upper_bits = 0;
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(tag)) {
      uint8_t* at = bytes + word * 64 + lane;
      const auto bits_of = [&](auto mask) HWY_ATTR {
        uint64_t bits = 0;
        hn::StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(&bits));
        return bits << lane;
      };
      beyond_ascii |= bits_of(between(at, 0, 0x80, 0xFF));
      digit_bits |= bits_of(between(at, 0, '0', '9'));
      letter_bits |= bits_of(between(at, 0x20, 'a', 'z'));
      if (!lower_case) continue;
      const auto upper = between(at, 0, 'A', 'Z');
      upper_bits |= bits_of(upper);
      hn::StoreU(hn::Or(hn::LoadU(tag, at), hn::IfThenElseZero(upper, hn::Set(tag, 0x20))), tag,
                 at);
    }
    alphanumeric[word] = digit_bits | letter_bits;
    letters[word] = letter_bits;
    recased[word] = upper_bits;
  }
  return beyond_ascii == 0;
}

}  // namespace columnar::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace columnar {
namespace {

HWY_EXPORT(ClassifyAsciiBytes);

inline bool AnyBitBetween(const uint64_t* words, uint32_t begin, uint32_t end) {
  constexpr uint32_t kBitsInOneLoad = 56;
  for (;; begin += kBitsInOneLoad) {
    uint64_t bits = 0;
    std::memcpy(&bits, reinterpret_cast<const char*>(words) + begin / 8, sizeof bits);
    bits >>= begin % 8;
    if (end - begin <= kBitsInOneLoad) return bits << (64 - (end - begin)) != 0;
    if (bits << (64 - kBitsInOneLoad) != 0) return true;
  }
}

}  // namespace

bool AsciiSplitter::Classify(std::string_view text, bool lower_case, Buffer<char>& copy) {
  // At least one byte of padding, so that the last run ends inside the masks.
  const size_t words = text.size() / 64 + 1;
  copy.resize(words * 64);
  std::memset(copy.end() - 64, 0, 64);
  text.copy(copy.data(), text.size());
  for (Buffer<uint64_t>* mask : {&alphanumeric_, &letters_, &recased_}) {
    mask->resize(words + 1);
    mask->back() = 0;
  }
  return HWY_DYNAMIC_DISPATCH(ClassifyAsciiBytes)(reinterpret_cast<uint8_t*>(copy.data()), words,
                                                  lower_case, alphanumeric_.data(), letters_.data(),
                                                  recased_.data());
}

void AsciiSplitter::Split(const Buffer<char>& copy, bool join_numbers, Buffer<Token>& tokens) {
  size_t edge_count = 0;
  uint64_t carry = 0;
  CancelPacer pacer;
  for (size_t word = 0; word + 1 < alphanumeric_.size(); ++word) {
    pacer.Step();
    edges_.resize(edge_count + 64);
    uint32_t* edges = edges_.data();
    const uint64_t bits = alphanumeric_[word];
    for (uint64_t changes = bits ^ (bits << 1 | carry); changes != 0; changes &= changes - 1) {
      edges[edge_count++] = word * 64 + std::countr_zero(changes);
    }
    carry = bits >> 63;
  }

  tokens.resize(edge_count / 2);
  Token* out = tokens.data();
  const char* text = copy.data();
  const uint64_t* letters = letters_.data();
  const uint64_t* recased = recased_.data();
  const uint32_t* last = edges_.data() + edge_count;
  for (const uint32_t* edge = edges_.data(); edge != last; edge += 2) {
    pacer.Step();
    uint8_t flags = AnyBitBetween(recased, edge[0], edge[1]) ? Token::kRecased : 0;
    if (out != tokens.data() && text[edge[-1]] == '.' && edge[0] == edge[-1] + 1 && join_numbers &&
        !AnyBitBetween(letters, edge[-2], edge[1])) {
      flags |= Token::kJoined;
    }
    *out++ = TokenBetween(edge[0], edge[1], flags);
  }
}

}  // namespace columnar
#endif
