#pragma once

#include "encoding/integers.h"

namespace columnar {

// The few values of a stream that its encoding cannot hold, and where they go.
class Patches {
 public:
  // Positions must ascend.
  void Add(size_t position, int64_t value) {
    COLUMNAR_ASSERT(position >= next_);
    gaps_.push_back(static_cast<int64_t>(position - next_));
    values_.push_back(value);
    next_ = position + 1;
  }
  size_t size() const { return values_.size(); }

  void Encode(Encoder& out) const {
    out.Varint(size());
    EncodeIntegers(gaps_, out, /*levels=*/0);
    EncodeIntegers(values_, out, /*levels=*/0);
  }

  // `count` is the length of the stream.
  static Patches Decode(ByteReader& in, size_t count) {
    Patches patches;
    const size_t size = in.VarintUpTo(count);
    DecodeIntegers(in, size, patches.gaps_);
    DecodeIntegers(in, size, patches.values_);
    for (const int64_t gap : patches.gaps_) {
      CheckIntact(static_cast<uint64_t>(gap) < count - patches.next_, "A patch is out of range.");
      patches.next_ += gap + 1;
    }
    return patches;
  }

  template <typename Apply>
  void ForEach(Apply apply) const {
    size_t position = 0;
    for (size_t i = 0; i < size(); ++i, ++position) {
      position += gaps_[i];
      apply(position, values_[i]);
    }
  }

 private:
  Buffer<int64_t> gaps_;
  Buffer<int64_t> values_;
  size_t next_ = 0;
};

}  // namespace columnar
