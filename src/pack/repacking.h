#pragma once

// Decides which stretches of a view's time to pack anew. A state is rewritten a few times while its
// window grows, and after that only when late ones have added a share to the window.

#include <cstdint>
#include <vector>

namespace columnar {

// What is stored for the times from `from` to `to`, both included.
struct Stretch {
  int64_t from = 0;
  int64_t to = 0;
  int64_t settled = 0;       // states that are folded and packed
  int64_t loose = 0;         // the others
  bool has_deleted = false;  // some of those stand for deleted rows
};

struct RepackingRules {
  int64_t bucket_width;  // 0 if the time is no bucket
  int64_t least_states;  // fewer stay rows
  bool purges;           // the keys of deleted rows, however few they are
  bool is_thorough;      // leave nothing that could be smaller
};

// `stored` may overlap. The result is in order, and each of those is inside one of it or apart.
std::vector<Stretch> ChooseRepacking(std::vector<Stretch> stored, const RepackingRules& rules);

}  // namespace columnar
