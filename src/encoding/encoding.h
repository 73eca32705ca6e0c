#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "base/text_hints.h"
#include "encoding/codec.h"

namespace columnar {

// Every encoded stream begins with one of these. The numbers are stored.
enum class Encoding : uint8_t {
  kConstant = 0,
  kBitPacked = 1,
  kDelta = 2,
  kRunLength = 3,
  kDictionary = 4,
  kScaled = 5,
  kByteCoded = 6,
  kDecimal = 7,
  kFloatBits = 8,
  kPlain = 9,
  kHex = 10,
  kPattern = 11,
  kShredded = 12,
  kLz4 = 13,
  kZstd = 14,
  kDigits = 15,
};

// Bit n is set if encoding n is a member.
using EncodingSet = uint32_t;

inline EncodingSet SetOf(Encoding encoding) { return EncodingSet{1} << static_cast<int>(encoding); }

std::vector<std::string> EncodingNames(EncodingSet encodings);

// A stream holds at most this many values, so that 16 bits can name any of them.
inline constexpr uint32_t kMaxStreamValues = UINT16_MAX;

// Where encoders write, and how they compress.
class Encoder : public ByteWriter {
 public:
  Encoder(Buffer<char>& out, Compression compression)
      : ByteWriter(out), compression_(compression) {}

  void Begin(Encoding encoding) {
    Byte(static_cast<uint8_t>(encoding));
    Note(encoding);
  }
  void Note(Encoding encoding) { used_ |= SetOf(encoding); }

  // An encoder for pieces of strings, which are not cut up again.
  Encoder ForPieces(Buffer<char>& out) const {
    Encoder pieces(out, compression_);
    pieces.writes_pieces_ = true;
    return pieces;
  }
  bool writes_pieces() const { return writes_pieces_; }
  void NoteAll(EncodingSet encodings) { used_ |= encodings; }

  // Starting a decompressor takes as long as unpacking thousands of codes, so a frame must save
  // more than this many bytes.
  size_t min_saving() const { return min_saving_; }
  void set_min_saving(size_t bytes) { min_saving_ = bytes; }

  Compression compression() const { return compression_; }
  EncodingSet used() const { return used_; }

 private:
  Compression compression_;
  size_t min_saving_ = 0;
  EncodingSet used_ = 0;
  bool writes_pieces_ = false;
};

inline Encoding ReadEncoding(ByteReader& in) { return static_cast<Encoding>(in.Byte()); }

// Which of a stream's values to decode. The result holds just those, in order.
class Wanted {
 public:
  static Wanted All() { return {}; }
  // `positions` ascend strictly, and may be none.
  explicit Wanted(std::span<const uint16_t> positions) : all_(false), positions_(positions) {}

  // The same values, of which the decoder may spoil all but a part.
  Wanted WithPart(TextPart part) const {
    Wanted narrower = *this;
    narrower.part_ = part;
    return narrower;
  }

  TextPart part() const { return part_; }
  bool all() const { return all_; }
  std::span<const uint16_t> positions() const { return positions_; }
  uint32_t CountOf(uint32_t total) const { return all_ ? total : positions_.size(); }
  uint32_t operator[](uint32_t index) const { return all_ ? index : positions_[index]; }

  // Keeps the wanted elements of a fully decoded stream.
  template <typename T>
  void Keep(Buffer<T>& values) const {
    if (all_) return;
    for (size_t i = 0; i < positions_.size(); ++i) values[i] = values[positions_[i]];
    values.resize(positions_.size());
  }

 private:
  Wanted() = default;

  bool all_ = true;
  TextPart part_;
  std::span<const uint16_t> positions_;
};

}  // namespace columnar
