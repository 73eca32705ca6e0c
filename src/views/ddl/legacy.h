#pragma once

// What a view that is being made anew takes over from the one that it replaces: all that cannot be
// computed from its tables.

#include "views/read/marks.h"

namespace columnar::views {

struct Legacy {
  const ContinuousView* old;
  bool has_same_text;  // only types may have changed
  Marks marks;
  LastChange last_change;
  List* departures;  // StoredMarks
  Tuplestorestate* states;
  TupleDesc state_type;
  bool has_keepers;
  bool has_history;
  bool has_live;  // which only a view that follows inserts only can take
  bool has_version_1_words;
};

// The view's writers and its upkeep must be locked out.
Legacy* CollectLegacy(const ContinuousView& view, bool has_same_text);

// Whether `view` takes the live states, and so must not be built.
bool TakesLiveStates(const ContinuousView& view, const Legacy& legacy);
bool TakesStates(const ContinuousView& view, const Legacy& legacy);

// For a view on `old` that has history, or is below one that has: raises an error unless what it
// reads means the same in `view`. `old_columns` has the names that the columns had.
void CheckMeaningStays(const ContinuousView& view, const ContinuousView& old, TupleDesc old_columns,
                       const ContinuousView& outer);

// Fills the new tables of `view`. Raises an error if the states do not fit its query.
void TakeOverLegacy(const ContinuousView& view, const Legacy& legacy);

}  // namespace columnar::views
