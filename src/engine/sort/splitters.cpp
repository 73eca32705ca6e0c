#include "engine/sort/splitters.h"

#include <bit>
#include <random>

#include "engine/rows/gather.h"
#include "vector/ranking.h"

namespace columnar {

Splitters::Splitters(const RowOrder& order, const RowStore& store, unsigned partition,
                     unsigned wanted_ranges)
    : order_(order), keys_(order.keys().size()) {
  constexpr unsigned kMaxSplitters = 127;
  constexpr uint64_t kSamplesOfRange = 16;
  const unsigned wanted = std::clamp(wanted_ranges, 2U, kMaxSplitters + 1);
  const uint64_t stride =
      std::max<uint64_t>(store.RowsIn(partition) / (wanted * kSamplesOfRange), 1);

  std::vector<Column> samples(keys_.size());
  for (size_t i = 0; i < samples.size(); ++i) samples[i].Reset(store.kinds()[order.inputs()[i]]);
  std::vector<Column> columns(std::ranges::max(order.inputs()) + 1);
  std::minstd_rand
      random;  // NOLINT(cert-msc51-cpp): it only keeps the stride off the data's period.
  RowStore::Reader reader(store, partition);
  Selection picked;
  uint64_t next = 0;
  while (const uint32_t rows = reader.Read(columns)) {
    for (picked.clear(); next < rows; next += 1 + random() % (2 * stride - 1))
      picked.push_back(next);
    next -= rows;
    for (size_t i = 0; i < samples.size(); ++i)
      AppendRows<uint16_t>(columns[order.inputs()[i]], picked, samples[i]);
  }

  for (const Column& column : samples) key_columns_.push_back(&column);
  Buffer<uint32_t> sorted;
  order.Sort(key_columns_, samples[0].rows, sorted);
  Buffer<uint32_t> chosen;
  order.Comparing([&] {
    for (size_t i = 1; i < wanted; ++i) {
      const uint32_t row = sorted[i * sorted.size() / wanted];
      if (chosen.empty() || order.Compare(key_columns_, chosen.back(), key_columns_, row) != 0)
        chosen.push_back(row);
    }
  });
  count_ = chosen.size();
  for (size_t i = 0; i < keys_.size(); ++i) {
    GatherRows<uint32_t>(samples[i], chosen, keys_[i]);
    key_columns_[i] = &keys_[i];
  }
  RankFirstKey(keys_[0], count_, ranks_);
  while (ranks_.size() < std::bit_ceil(count_ + 1)) ranks_.push_back(Ranking::kLast);
}

void Splitters::RankFirstKey(const Column& key, uint32_t rows, Buffer<int64_t>& ranks) const {
  const OrderKey& first = order_.keys()[0];
  if (first.collator) return ranks.assign(rows, 0);
  Selection all;
  SelectAll(rows, all);
  Ranking(key.kind, first.descending, first.nulls_first).Rank(key, all, ranks);
  ranks.resize(rows);
}

void Splitters::Classify(KeyColumns keys, uint32_t rows, Buffer<uint8_t>& ranges) const {
  Buffer<int64_t> ranks;
  RankFirstKey(*keys[0], rows, ranks);
  ranges.resize(rows);
  order_.Comparing([&] {
    for (uint32_t row = 0; row < rows; ++row) {
      const int64_t rank = ranks[row];
      unsigned low = 0;
      for (size_t step = ranks_.size() / 2; step > 0; step /= 2)
        low += ranks_[low + step - 1] < rank ? step : 0;
      unsigned high = low;
      if (ranks_[low] == rank) {
        high =
            std::upper_bound(ranks_.begin() + low, ranks_.begin() + count_, rank) - ranks_.begin();
      }
      bool is_equal = false;
      while (low < high && !is_equal) {
        const unsigned middle = (low + high) / 2;
        const int order = order_.Compare(keys, row, key_columns_, middle);
        is_equal = order == 0;
        if (order < 0) {
          high = middle;
        } else {
          low = middle + (is_equal ? 0 : 1);
        }
      }
      ranges[row] = 2 * low + (is_equal ? 1 : 0);
    }
  });
}

}  // namespace columnar
