#include "pack/repacking.h"

#include <algorithm>

#include "encoding/integers.h"
#include "pack/arrangement.h"

namespace columnar {
namespace {

// A row takes about this many times the space of a packed state.
constexpr int64_t kSettledPerLoose = 32;
// Bounds the sort that folds a stretch.
constexpr int64_t kMostStatesAtOnce = 1 << 20;
// About what a writer of packs holds in memory, so no window gets larger.
constexpr int64_t kMostWindowStates = 1 << 18;

int64_t StatesIn(const Stretch& stretch) { return stretch.settled + stretch.loose; }

void Absorb(Stretch& earlier, const Stretch& later) {
  earlier = {earlier.from, std::max(earlier.to, later.to), earlier.settled + later.settled,
             earlier.loose + later.loose, earlier.has_deleted || later.has_deleted};
}

// Joins those that overlap, and then neighbours that have nothing settled.
std::vector<Stretch> SeparateStretches(std::vector<Stretch> stored) {
  std::ranges::sort(stored, {}, &Stretch::from);
  const auto join = [&](auto belong_together) {
    size_t kept = 0;
    for (const Stretch& next : stored) {
      if (kept > 0 && belong_together(stored[kept - 1], next)) {
        Absorb(stored[kept - 1], next);
      } else {
        stored[kept++] = next;
      }
    }
    stored.resize(kept);
  };
  join([](const Stretch& earlier, const Stretch& later) { return later.from <= earlier.to; });
  join([](const Stretch& earlier, const Stretch& later) {
    return earlier.settled + later.settled == 0 && earlier.loose < kMostStatesAtOnce;
  });
  return stored;
}

bool CouldGrow(const Stretch& stretch, const RepackingRules& rules) {
  const bool has_few_times =
      rules.bucket_width > 0 &&
      Distance(stretch.from, stretch.to) / rules.bucket_width + 1 < kWindowTimes;
  return StatesIn(stretch) < kWindowStates ||
         (has_few_times && StatesIn(stretch) < kMostWindowStates / 2);
}

bool IsWorthRepacking(const Stretch& stretch, const RepackingRules& rules) {
  if (stretch.settled == 0) return stretch.loose >= rules.least_states;
  return stretch.loose > 0 && (rules.is_thorough || (rules.purges && stretch.has_deleted) ||
                               stretch.loose * kSettledPerLoose >= stretch.settled);
}

}  // namespace

std::vector<Stretch> ChooseRepacking(std::vector<Stretch> stored, const RepackingRules& rules) {
  struct Window {
    Stretch stretch;
    bool is_chosen;
  };
  std::vector<Window> windows;
  for (const Stretch& stretch : SeparateStretches(std::move(stored))) {
    Window last = {stretch, IsWorthRepacking(stretch, rules)};
    // As in a binary counter, a window takes in the one before unless that is much larger.
    for (; !windows.empty(); windows.pop_back()) {
      Stretch earlier = windows.back().stretch;
      const bool takes_it =
          rules.is_thorough || (last.is_chosen && StatesIn(earlier) < 2 * StatesIn(last.stretch));
      if (!takes_it || !CouldGrow(earlier, rules)) break;
      Absorb(earlier, last.stretch);
      last = {earlier, true};
    }
    windows.push_back(last);
  }
  std::vector<Stretch> chosen;
  for (const Window& window : windows) {
    if (window.is_chosen) chosen.push_back(window.stretch);
  }
  return chosen;
}

}  // namespace columnar
