#include "summary/distinct_sketch.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace columnar {
namespace {

// The standard error is 1.04 / sqrt(registers), or 0.81%.
constexpr int kRegisterBits = 14;
constexpr size_t kRegisterCount = size_t{1} << kRegisterBits;
constexpr int kHighestRank = 64 - kRegisterBits + 1;

// This many hashes, and one more, fit a table that is as large as the registers.
constexpr uint32_t kMostExactHashes = 750;

enum class SketchLayout : uint8_t { kHashes = 0, kRegisters = 1 };

// The series that corrects for empty registers, of which `share` is the fraction.
double EmptyRegisterTerm(double share) {
  double sum = share;
  double weight = 1;
  while (share > 0 && share < 1) {
    share *= share;
    sum += share * weight;
    weight *= 2;
  }
  return sum;
}

// Ertl's estimator, which needs no table of biases. His correction for saturated registers is left
// out: it matters only near 2^64 values.
int64_t EstimateDistinct(const uint8_t* registers) {
  int with_rank[kHighestRank + 1] = {};
  for (size_t i = 0; i < kRegisterCount; ++i) ++with_rank[registers[i]];
  constexpr double kCount = kRegisterCount;
  double sum = 0;
  for (int rank = kHighestRank; rank >= 1; --rank) sum = (sum + with_rank[rank]) / 2;
  sum += kCount * EmptyRegisterTerm(with_rank[0] / kCount);
  return std::llround(std::min(kCount * kCount / (2 * M_LN2 * sum), 0x1p62));
}

}  // namespace

void DistinctSketch::Add(uint64_t hash, StateMemory& memory) {
  if (registers_ == nullptr) {
    hashes_.Add(hash, 1, memory);
    if (hashes_.size() > kMostExactHashes) UseRegisters(memory);
    return;
  }
  const int rank = std::min(std::countl_zero(hash << kRegisterBits) + 1, kHighestRank);
  uint8_t& slot = registers_[hash >> (64 - kRegisterBits)];
  slot = std::max(slot, static_cast<uint8_t>(rank));
}

void DistinctSketch::UseRegisters(StateMemory& memory) {
  if (registers_ != nullptr) return;
  registers_ = AllocateIn<uint8_t>(memory, kRegisterCount);
  std::fill_n(registers_, kRegisterCount, 0);
  hashes_.ForEach([&](const CountTable::Entry& entry) { Add(entry.key, memory); });
  hashes_.Clear(memory);
}

void DistinctSketch::Merge(const DistinctSketch& other, StateMemory& memory) {
  other.hashes_.ForEach([&](const CountTable::Entry& entry) { Add(entry.key, memory); });
  if (other.registers_ == nullptr) return;
  UseRegisters(memory);
  std::transform(registers_, registers_ + kRegisterCount, other.registers_, registers_,
                 [](uint8_t a, uint8_t b) { return std::max(a, b); });
}

int64_t DistinctSketch::Count() const {
  return registers_ == nullptr ? hashes_.size() : EstimateDistinct(registers_);
}

void DistinctSketch::Write(PackedWriter& out) const {
  if (registers_ != nullptr) {
    out.Byte(static_cast<uint8_t>(SketchLayout::kRegisters));
    out.Bytes({reinterpret_cast<const char*>(registers_), kRegisterCount});
  } else {
    out.Byte(static_cast<uint8_t>(SketchLayout::kHashes));
    for (const CountTable::Entry& entry : hashes_.Sorted()) out.Fixed(entry.key);
  }
}

void DistinctSketch::Read(PackedReader& in, StateMemory& memory) {
  const uint8_t layout = in.Byte();
  if (layout == static_cast<uint8_t>(SketchLayout::kHashes)) {
    PackedReader::Require(in.remaining() > 0 &&
                          in.remaining() <= kMostExactHashes * sizeof(uint64_t));
    while (in.remaining() > 0) Add(in.Fixed(), memory);
    return;
  }
  PackedReader::Require(layout == static_cast<uint8_t>(SketchLayout::kRegisters));
  UseRegisters(memory);
  std::copy_n(in.Bytes(kRegisterCount).data(), kRegisterCount, registers_);
  uint8_t highest = 0;
  for (size_t i = 0; i < kRegisterCount; ++i) highest = std::max(highest, registers_[i]);
  PackedReader::Require(highest >= 1 && highest <= kHighestRank);
}

}  // namespace columnar
