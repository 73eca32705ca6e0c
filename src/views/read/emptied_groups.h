#pragma once

// The groups whose stored states add up to no rows, as they do between a DELETE and the next fold.

#include "views/read/state_cursor.h"

namespace columnar::views {

// For a view that subtracts, whose equal keys are identical. It lives in the current memory
// context.
class EmptiedGroups {
 public:
  // Among the states in `span` that the active snapshot sees. Null if none of them is negative.
  static EmptiedGroups* Find(const ContinuousView& view, TimeSpan span);

  bool Has(const StateCursor& state) const;

 private:
  struct Group;

  Group* FindGroup(const StateCursor& state) const;
  void AddGroup(const StateCursor& state);

  HTAB* groups_by_hash_;
};

}  // namespace columnar::views
