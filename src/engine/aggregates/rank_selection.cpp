#include "engine/aggregates/rank_selection.h"

#include <cmath>

#include "base/byte_writer.h"

namespace columnar {
namespace {

struct IntegerRecords {
  using Record = int64_t;
  using View = int64_t;

  template <typename Visit>
  static void ForEach(std::string_view piece, size_t first, size_t stride, Visit&& visit) {
    for (size_t i = first; i < piece.size() / sizeof(Record); i += stride) {
      visit(LoadUnaligned<Record>(piece.data() + i * sizeof(Record)));
    }
  }
  static size_t CountIn(std::string_view piece) { return piece.size() / sizeof(Record); }
  static bool Precedes(View left, View right) { return left < right; }
  static char* Put(View record, bool is_wanted, char* out) {
    std::memcpy(out, &record, sizeof record);
    return out + size_t{is_wanted} * sizeof record;
  }
};

struct KeyedRecords {
  using Record = std::string;
  using View = std::string_view;
  HeldKeyOrder order;

  template <typename Visit>
  static void ForEach(std::string_view piece, size_t first, size_t stride, Visit&& visit) {
    ByteReader in(piece);
    for (size_t i = 0; in.remaining() > 0; ++i) {
      const size_t begin = piece.size() - in.remaining();
      in.Sized();
      in.Sized();
      if (i < first) continue;
      first += stride;
      visit(piece.substr(begin, piece.size() - in.remaining() - begin));
    }
  }
  static size_t CountIn(std::string_view piece) {
    size_t count = 0;
    ForEach(piece, 0, 1, [&](View /*record*/) { ++count; });
    return count;
  }
  bool Precedes(View left, View right) const {
    return order(ByteReader(left).Sized(), ByteReader(right).Sized()) < 0;
  }
  static char* Put(View record, bool is_wanted, char* out) {
    return is_wanted ? std::ranges::copy(record, out).out : out;
  }
};

template <typename Records>
class RankSelection {
 public:
  using Record = typename Records::Record;
  using View = typename Records::View;

  RankSelection(Records records, const ValueSpace& space) : records_(records), space_(space) {}

  Record Select(const ValueList& list, uint64_t rank) {
    constexpr uint64_t kFew = 128;
    if (list.count <= kFew) return Nth(Sample(list, 1), rank);
    const auto count = static_cast<double>(list.count);
    std::vector<Record> sample =
        Sample(list, static_cast<size_t>(count / std::min(std::pow(count, 0.6), 2048.0)));
    const auto samples = static_cast<double>(sample.size());
    const double share = static_cast<double>(rank) / count;
    const double margin = 2.5 * std::sqrt(samples * share * (1 - share)) + 1;
    const auto pivot = [&](double place) {
      return Nth(sample, static_cast<size_t>(std::clamp(place, 0.0, samples - 1)));
    };
    const Record low = pivot(samples * share - margin);
    const Record high = pivot(samples * share + margin);
    sample = {};

    PieceStore store(space_);
    Between between = {records_, low, high};
    ValueList part = Keep(list, store, between);
    const uint64_t below = between.below;
    const uint64_t up_to_low = between.up_to_low;
    const uint64_t up_to_high = between.up_to_high;
    if (rank < below) {
      part = Keep(list, store, [&](View record) { return records_.Precedes(record, low); });
    } else if (rank >= up_to_high) {
      part = Keep(list, store, [&](View record) { return records_.Precedes(high, record); });
      rank -= up_to_high;
    } else if (rank < up_to_low || rank - up_to_low >= part.count) {
      return rank < up_to_low ? low : high;
    } else {
      rank -= up_to_low;
    }
    // Only an inconsistent order can fail this.
    return rank < part.count && part.count < list.count ? Select(part, rank) : low;
  }

 private:
  // Passes the records between two, and counts those on each side of each.
  struct Between {
    Records records;
    View low;
    View high;
    uint64_t below = 0;
    uint64_t up_to_low = 0;
    uint64_t up_to_high = 0;

    bool operator()(View record) {
      const bool is_above_low = records.Precedes(low, record);
      below += uint64_t{records.Precedes(record, low)};
      up_to_low += uint64_t{!is_above_low};
      up_to_high += uint64_t{!records.Precedes(high, record)};
      return is_above_low & records.Precedes(record, high);
    }
  };

  std::vector<Record> Sample(const ValueList& list, size_t stride) const {
    std::vector<Record> sample;
    size_t first = 0;
    list.ForEachPiece([&](std::string_view piece) {
      const size_t before = sample.size();
      Records::ForEach(piece, first, stride, [&](View record) { sample.emplace_back(record); });
      first += (sample.size() - before) * stride - Records::CountIn(piece);
    });
    return sample;
  }

  template <typename Sample>
  Record Nth(Sample&& sample, size_t rank) const {
    const auto precedes = [this](View left, View right) { return records_.Precedes(left, right); };
    if constexpr (std::is_integral_v<Record>) {
      std::nth_element(sample.begin(), sample.begin() + rank, sample.end(), precedes);
    } else {
      // A heap stays within its rows even if a user's operator is inconsistent.
      std::partial_sort(sample.begin(), sample.begin() + rank + 1, sample.end(), precedes);
    }
    return sample[rank];
  }

  template <typename Test>
  ValueList Keep(const ValueList& list, PieceStore& store, Test&& test) const {
    ValueList kept;
    list.ForEachPiece([&](std::string_view piece) {
      char* out = ByteWriter(kept.open).Extend(piece.size());
      uint64_t count = 0;
      // No write to `out` can reach a copy, so its counts stay in registers.
      auto own = test;
      Records::ForEach(piece, 0, 1, [&](View record) {
        const bool is_wanted = own(record);
        out = Records::Put(record, is_wanted, out);
        count += uint64_t{is_wanted};
      });
      if constexpr (std::is_same_v<decltype(own), Between>) test = own;
      kept.open.resize(out - kept.open.data());
      kept.count += count;
      kept.SealIfFull(store);
    });
    return kept;
  }

  Records records_;
  const ValueSpace& space_;
};

}  // namespace

int64_t SelectInteger(const ValueList& list, uint64_t rank, const ValueSpace& space) {
  return RankSelection(IntegerRecords{}, space).Select(list, rank);
}

std::string SelectKeyed(const ValueList& list, uint64_t rank, HeldKeyOrder order,
                        const ValueSpace& space) {
  const std::string record = RankSelection(KeyedRecords{order}, space).Select(list, rank);
  ByteReader in(record);
  const std::string_view key = in.Sized();
  const std::string_view value = in.Sized();
  return std::string(value.empty() ? key : value);
}

}  // namespace columnar
