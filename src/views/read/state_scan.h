#pragma once

// The scan of a state table under the condition columnar.read_states(kind, with_history). It
// returns the stored states that can be trusted, and computes the others from the view's tables.

#include "pg/postgres.h"

namespace columnar::views {

// What the planner half leaves for the executor half in CustomScan.custom_private: these integers,
// then a btree strategy for each of custom_exprs, which are bounds on the time key.
struct StateScanSetting {
  enum : uint8_t { kSelection, kUseIndex, kHidesEmptied, kFirstStrategy };
};

// What with_history asks for, as false, true or NULL.
enum class StateSelection : uint8_t {
  kTableRows,  // the rows that the table has
  kShown,      // what the view shows
  kUnhanded,   // that, and what its retention hides but has not handed to the views on it
};

inline constexpr const char* kStateScanName = "ViewStates";

Node* CreateStateScan(CustomScan* plan);

// The scan's next tuple, before its quals.
TupleTableSlot* NextState(ScanState* node);

class OpenPack;

// If that state is the first of a pack, and all the others are shown too, the scan passes over them
// and returns the pack. Otherwise null.
OpenPack* TakeWholePack(PlanState* node);

[[noreturn]] void RefuseIncompleteView();

void InitStatePath();

}  // namespace columnar::views
