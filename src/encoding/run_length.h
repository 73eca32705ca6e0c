#pragma once

#include <array>
#include <cstring>

#include "encoding/integers.h"

namespace columnar {

// Each run of equal values as the value and its length: for sort keys and slowly changing states.
inline void EncodeRunLength(Integers values, Encoder& out, int levels) {
  Buffer<int64_t> run_values;
  Buffer<int64_t> lengths;
  for (size_t begin = 0, end = 0; begin < values.size(); begin = end) {
    while (end < values.size() && values[end] == values[begin]) ++end;
    run_values.push_back(values[begin]);
    lengths.push_back(static_cast<int64_t>(end - begin));
  }
  out.Begin(Encoding::kRunLength);
  out.Varint(lengths.size());
  EncodeIntegers(run_values, out, levels);
  EncodeIntegers(lengths, out, levels);
}

template <typename T>
void DecodeRunLength(ByteReader& in, std::span<T> out) {
  const size_t runs = in.VarintUpTo(out.size());
  Buffer<T> values;
  Buffer<uint16_t> lengths;
  DecodeIntegers(in, runs, values);
  DecodeIntegers(in, runs, lengths);
  for (size_t run = 0; run < runs; ++run) {
    CheckIntact(lengths[run] <= out.size(), "Runs are longer than their stream.");
    // A short run writes past its end, where the next will write again, so its length is no branch.
    constexpr size_t kShortRun = 16;
    if (lengths[run] <= kShortRun && out.size() >= kShortRun) {
      std::array<T, kShortRun / 4> copies;
      copies.fill(values[run]);
#pragma GCC unroll 4
      for (size_t i = 0; i < kShortRun; i += copies.size())
        std::memcpy(&out[i], copies.data(), sizeof copies);
    } else {
      FillIntegers(out.first(lengths[run]), values[run]);
    }
    out = out.subspan(lengths[run]);
  }
  CheckIntact(out.empty(), "Runs are shorter than their stream.");
}

}  // namespace columnar
