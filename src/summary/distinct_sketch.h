#pragma once

#include <cstdint>

#include "summary/count_table.h"
#include "summary/packed_state.h"

namespace columnar {

// The set of 64-bit hashes while it is small, then a HyperLogLog sketch. Either is a function of
// the set of values alone, so states merge in any order.
class DistinctSketch {
 public:
  static constexpr PackedKind kPackedKind = PackedKind::kDistinctSketch;

  // Every bit of `hash` must be as good as any other, as after ScrambleBits.
  void Add(uint64_t hash, StateMemory& memory);
  void Merge(const DistinctSketch& other, StateMemory& memory);

  bool IsEmpty() const { return registers_ == nullptr && hashes_.size() == 0; }
  int64_t Count() const;

  void Write(PackedWriter& out) const;
  void Read(PackedReader& in, StateMemory& memory);

 private:
  void UseRegisters(StateMemory& memory);

  CountTable hashes_;
  uint8_t* registers_ = nullptr;  // null while `hashes_` is in use
};

}  // namespace columnar
