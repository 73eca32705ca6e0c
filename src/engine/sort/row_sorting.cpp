// Sorts by the first key alone, as 64-bit words, and then each stretch of ties by what comes next:
// more bytes of a string, or the next key.

#include "engine/sort/row_sorting.h"

#include <array>
#include <bit>
#include <numeric>

#include "base/cancel.h"
#include "engine/rows/gather.h"

namespace columnar {
namespace {

constexpr uint32_t kInsertionSortRows = 24;
// A word holds so many bytes of a string, and then how many were left, up to one more than that.
constexpr uint32_t kBytesInWord = 7;

uint64_t WordOfString(std::string_view value, uint32_t depth) {
  const size_t left = value.size() - depth;
  if (left == 0) return 0;
  const uint64_t bytes = __builtin_bswap64(LoadWithSlack<uint64_t>(value.data() + depth));
  const size_t taken = std::min<size_t>(left, kBytesInWord);
  return (bytes & ~(~uint64_t{0} >> (8 * taken))) | std::min<size_t>(left, kBytesInWord + 1);
}

class RowSorting {
 public:
  RowSorting(const RowOrder& order, KeyColumns columns, Buffer<uint32_t>& sorted)
      : order_(order), columns_(columns), rows_(sorted.data()), entry_ranks_(columns.size()) {
    for (Buffer<uint64_t>* words : {&words_, &other_words_}) ReserveLarge(*words, sorted.size());
    words_.resize(sorted.size());
    other_words_.resize(sorted.size());
    other_rows_.resize(sorted.size());
    Tie(0, sorted.size(), 0, 0);
  }

  void Run() {
    while (!ties_.empty()) {
      const Ties ties = ties_.back();
      ties_.pop_back();
      Spend(ties.end - ties.begin);
      SortTies(ties);
    }
  }

 private:
  // Rows that are equal in the keys before `key`, and in its first `depth` bytes.
  struct Ties {
    uint32_t begin;
    uint32_t end;
    uint32_t key;
    uint32_t depth;
  };

  void Spend(size_t work) {
    constexpr size_t kWorkBetweenChecks = 65536;
    if ((work_ += work) < kWorkBetweenChecks) return;
    work_ = 0;
    CheckForCancel();
  }

  void Tie(uint32_t begin, uint32_t end, uint32_t key, uint32_t depth) {
    if (end - begin < 2 || key == columns_.size()) return;
    if (end - begin > 2) return ties_.push_back({begin, end, key, depth});
    Spend(2);
    if (order_.Compare(columns_, rows_[begin], columns_, rows_[begin + 1], key) > 0) {
      std::swap(rows_[begin], rows_[begin + 1]);
    }
  }

  void SortTies(Ties ties) {
    const Column& column = *columns_[ties.key];
    const OrderKey& key = order_.keys()[ties.key];
    if (!column.nulls.empty() && ties.depth == 0) SetNullsAside(column, key.nulls_first, ties);
    if (ties.end - ties.begin < 2) return;
    const uint64_t flip = key.descending ? ~uint64_t{0} : 0;
    const auto load = [&](auto&& word) {
      for (uint32_t i = ties.begin; i < ties.end; ++i) words_[i] = word(rows_[i]) ^ flip;
    };
    bool has_more_bytes = false;
    if (!key.collator && !IsBytes(column.kind)) {
      load([&](uint32_t row) {
        return static_cast<uint64_t>(column.IntegerAt(row)) ^ uint64_t { 1 } << 63;
      });
    } else if (const uint32_t* ranks = RanksOfEntries(ties.key)) {
      load([&](uint32_t row) { return uint64_t{ranks[column.codes[row]]}; });
    } else if (key.collator) {
      return SortByCollator(ties);
    } else {
      load([&](uint32_t row) { return WordOfString(column.BytesAt(row), ties.depth); });
      has_more_bytes = true;
    }
    SortWords(ties.begin, ties.end);
    if (!has_more_bytes && ties.key + 1 == columns_.size()) return;
    for (uint32_t begin = ties.begin, end = begin; begin < ties.end; begin = end) {
      while (++end < ties.end && words_[end] == words_[begin]) {
      }
      if (has_more_bytes && static_cast<uint8_t>(words_[begin] ^ flip) > kBytesInWord) {
        Tie(begin, end, ties.key, ties.depth + kBytesInWord);
      } else {
        Tie(begin, end, ties.key + 1, 0);
      }
    }
  }

  void SetNullsAside(const Column& column, bool nulls_first, Ties& ties) {
    uint32_t middle = ties.begin;
    uint32_t later = 0;
    for (uint32_t i = ties.begin; i < ties.end; ++i) {
      const uint32_t row = rows_[i];
      (column.IsNull(row) == nulls_first ? rows_[middle++] : other_rows_[later++]) = row;
    }
    std::copy_n(other_rows_.data(), later, rows_ + middle);
    if (nulls_first) {
      Tie(std::exchange(ties.begin, middle), middle, ties.key + 1, 0);
    } else {
      Tie(middle, std::exchange(ties.end, middle), ties.key + 1, 0);
    }
  }

  // Null unless the key is a dictionary that is worth sorting.
  const uint32_t* RanksOfEntries(uint32_t key) {
    const Column& column = *columns_[key];
    Buffer<uint32_t>& ranks = entry_ranks_[key];
    if (!ranks.empty()) return ranks.data();
    if (!column.IsDictionary() || column.entries() * size_t{2} > column.rows) return nullptr;
    // An entry that no row uses need not be a value.
    Buffer<uint32_t> user(column.entries(), kNoRow);
    for (uint32_t row = 0; row < column.rows; ++row) {
      if (!column.IsNull(row)) user[column.codes[row]] = row;
    }
    user.resize(std::remove(user.begin(), user.end(), kNoRow) - user.begin());
    const OrderKey ascending = {.collator = order_.keys()[key].collator};
    const auto compare = [&](uint32_t a, uint32_t b) {
      return ascending.Compare(column, a, column, b);
    };
    std::ranges::stable_sort(user, [&](uint32_t a, uint32_t b) { return compare(a, b) < 0; });
    ranks.assign(column.entries(), 0);
    for (uint32_t i = 1, rank = 0; i < user.size(); ++i) {
      rank += compare(user[i - 1], user[i]) != 0 ? 1 : 0;
      ranks[column.codes[user[i]]] = rank;
    }
    return ranks.data();
  }

  void SortByCollator(const Ties& ties) {
    constexpr size_t kWorkOfComparing = 64;
    const auto precedes = [&](uint32_t left, uint32_t right) {
      Spend(kWorkOfComparing);
      return order_.Compare(columns_, left, columns_, right, ties.key) < 0;
    };
    // Merging stays within its rows even if a user's operator is inconsistent; std::sort need not.
    for (uint32_t width = 1; width < ties.end - ties.begin; width *= 2) {
      for (uint64_t begin = ties.begin; begin + width < ties.end; begin += 2 * width) {
        uint32_t* middle = rows_ + begin + width;
        uint32_t* end = rows_ + std::min<uint64_t>(begin + 2 * width, ties.end);
        std::copy(other_rows_.data(),
                  std::merge(rows_ + begin, middle, middle, end, other_rows_.data(), precedes),
                  rows_ + begin);
      }
    }
  }

  void InsertWords(uint32_t begin, uint32_t end) {
    uint64_t* words = words_.data();
    for (uint32_t next = begin + 1; next < end; ++next) {
      const uint64_t word = words[next];
      if (word >= words[next - 1]) continue;
      const uint32_t row = rows_[next];
      uint32_t at = next;
      for (; at > begin && words[at - 1] > word; --at) {
        words[at] = words[at - 1];
        rows_[at] = rows_[at - 1];
      }
      words[at] = word;
      rows_[at] = row;
    }
  }

  // A radix sort from the highest bits in which the words differ.
  void SortWords(uint32_t begin, uint32_t end) {
    constexpr int kMostBits = 11;
    const uint32_t count = end - begin;
    if (count <= kInsertionSortRows) return InsertWords(begin, end);
    uint64_t* words = words_.data();
    if (std::is_sorted(words + begin, words + end)) return;
    Spend(count);
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for (uint32_t i = begin; i < end; ++i) {
      least = std::min(least, words[i]);
      most = std::max(most, words[i]);
    }
    const int bits = std::min<int>(kMostBits, std::bit_width(count));
    const int shift = std::max<int>(std::bit_width(most - least) - bits, 0);
    const size_t buckets = ((most - least) >> shift) + 1;
    std::array<uint32_t, size_t{1} << kMostBits> ends;
    std::fill_n(ends.begin(), buckets, 0);
    for (uint32_t i = begin; i < end; ++i) ++ends[(words[i] - least) >> shift];
    std::exclusive_scan(ends.begin(), ends.begin() + buckets, ends.begin(), 0U);
    for (uint32_t i = begin; i < end; ++i) {
      const uint32_t to = ends[(words[i] - least) >> shift]++;
      other_words_[to] = words[i];
      other_rows_[to] = rows_[i];
    }
    std::copy_n(other_words_.data(), count, words + begin);
    std::copy_n(other_rows_.data(), count, rows_ + begin);
    if (shift == 0) return;
    // One pass of insertion finishes all the small buckets together.
    for (uint32_t bucket = 0, first = 0; bucket < buckets; first = ends[bucket++]) {
      if (ends[bucket] - first > kInsertionSortRows) SortWords(begin + first, begin + ends[bucket]);
    }
    InsertWords(begin, end);
  }

  const RowOrder& order_;
  KeyColumns columns_;
  uint32_t* rows_;
  Buffer<uint64_t> words_;
  Buffer<uint64_t> other_words_;
  Buffer<uint32_t> other_rows_;
  std::vector<Buffer<uint32_t>> entry_ranks_;
  std::vector<Ties> ties_;
  size_t work_ = 0;
};

}  // namespace

void SortRowNumbers(const RowOrder& order, KeyColumns columns, uint32_t rows,
                    Buffer<uint32_t>& sorted) {
  sorted.resize(rows);
  std::iota(sorted.begin(), sorted.end(), 0);
  RowSorting(order, columns, sorted).Run();
}

}  // namespace columnar
