#include "pack/lanes.h"

#include <bit>

#include "base/cancel.h"

namespace columnar {
namespace {

constexpr size_t kLanesLookedBack = 24;
constexpr size_t kLaneSample = 256;
// A table has at most 1,600 columns, of a few lanes each.
constexpr size_t kMostLanes = 16384;

struct Prediction {
  size_t base = 0;
  size_t factor = 0;

  int64_t Rest(std::span<const Lane> lanes, size_t lane, size_t row) const {
    if (base == 0) return lanes[lane][row];
    return lanes[lane][row] - lanes[base - 1][row] * (factor == 0 ? 1 : lanes[factor - 1][row]);
  }
};

// Steps between neighbours tell the noise both of values that drift and of those that do not.
size_t SampledBits(std::span<const Lane> lanes, size_t lane, Prediction prediction) {
  const size_t rows = lanes[lane].size();
  // Odd, so as not to keep meeting the start of a series.
  const size_t stride = rows / kLaneSample | 1;
  size_t bits = 0;
  for (size_t row = 1; row < rows; row += stride) {
    const int64_t step = prediction.Rest(lanes, lane, row) - prediction.Rest(lanes, lane, row - 1);
    bits += std::bit_width(step < 0 ? Distance(step, 0) : Distance(0, step));
  }
  return bits;
}

Prediction ChoosePrediction(std::span<const Lane> lanes, size_t lane,
                            std::optional<size_t> weights) {
  Prediction best;
  // Reading a predicted lane means reading its base too, which a small gain is not worth.
  size_t best_bits = SampledBits(lanes, lane, best) * 7 / 8;
  for (size_t base = lane; base > 0 && best_bits > 0; --base) {
    // The first lane is the time, which every reader decodes.
    if (base + kLanesLookedBack <= lane) base = 1;
    for (const size_t factor : {size_t{0}, weights && *weights < lane ? *weights + 1 : 0}) {
      const size_t bits = SampledBits(lanes, lane, {base, factor});
      if (bits >= best_bits) continue;
      best = {base, factor};
      best_bits = bits;
    }
  }
  return best;
}

}  // namespace

void EncodeLanes(std::span<const Lane> lanes, std::optional<size_t> weights, Encoder& out) {
  out.Varint(lanes.size());
  Lane rest;
  Buffer<char> stream;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    CheckForCancel();
    const Prediction prediction = ChoosePrediction(lanes, lane, weights);
    rest.resize(lanes[lane].size());
    for (size_t row = 0; row < rest.size(); ++row) rest[row] = prediction.Rest(lanes, lane, row);
    stream.clear();
    Encoder own(stream, out.compression());
    EncodeIntegers(rest, own);
    out.Varint(prediction.base);
    out.Varint(prediction.factor);
    out.Sized(ViewOf(stream));
  }
}

LaneReader::LaneReader(ByteReader& in, uint32_t rows) : rows_(rows) {
  const size_t count = in.VarintUpTo(kMostLanes);
  for (size_t lane = 0; lane < count; ++lane) {
    const size_t base = in.VarintUpTo(lane);
    const size_t factor = in.VarintUpTo(lane);
    entries_.push_back({base, factor, in.Sized(), {}});
  }
}

Integers LaneReader::Read(size_t lane) {
  CheckIntact(lane < entries_.size(), "A pack has too few lanes.");
  // Not by recursion, since a chain of bases may be as long as there are lanes.
  for (std::vector<size_t> waiting = {lane}; !waiting.empty();) {
    Entry& entry = entries_[waiting.back()];
    const auto lacks = [&](size_t other) {
      return other != 0 && entries_[other - 1].values.empty();
    };
    if (!entry.values.empty()) {
      waiting.pop_back();
    } else if (lacks(entry.base) || lacks(entry.factor)) {
      waiting.push_back((lacks(entry.base) ? entry.base : entry.factor) - 1);
    } else {
      ByteReader in(entry.stream);
      Lane values;
      DecodeIntegers(in, rows_, values);
      in.ExpectEnd();
      const int64_t* base = entry.base == 0 ? nullptr : entries_[entry.base - 1].values.data();
      const int64_t* factor =
          entry.factor == 0 ? nullptr : entries_[entry.factor - 1].values.data();
      for (size_t row = 0; base != nullptr && row < rows_; ++row)
        values[row] += base[row] * (factor == nullptr ? 1 : factor[row]);
      entry.values = std::move(values);
    }
  }
  return entries_[lane].values;
}

}  // namespace columnar
