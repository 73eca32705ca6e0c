#pragma once

#include <vector>

#include "engine/hash/key_table.h"
#include "vector/expression.h"

namespace columnar {

// What a join's build side tells the source of its probe side: which keys may find a match. It is
// filled by one thread, and then read by any.
class KeyFilter {
 public:
  // For at most so many keys; past what `most_bytes` can tell apart, only their range is kept.
  KeyFilter(size_t key_columns, uint64_t keys, size_t most_bytes);

  void Add(KeyColumns keys, Rows rows);
  void Finish();

  // Whether a block may hold a match, by the zone maps and bloom filters of one key.
  bool MayMatch(size_t key, Expression& value, ZoneSource& block) const;
  bool tests_rows() const { return !words_.empty(); }
  // Drops most rows that have no match.
  void Select(KeyColumns keys, Selection& rows) const;

  size_t MemoryBytes() const { return words_.size() * sizeof(uint64_t); }

 private:
  struct KeyValues {
    bool are_integers = false;
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    std::vector<int64_t> integers;       // all of them in order, if they are few
    std::vector<uint64_t> bloom_hashes;  // likewise
  };

  std::vector<KeyValues> values_;
  bool lists_integers_;
  bool lists_hashes_;
  Buffer<uint64_t> words_;  // a bloom filter that tests one word for each key
};

}  // namespace columnar
