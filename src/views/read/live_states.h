#pragma once

// What answering a query on the table from a view needs.

#include "views/continuous_view.h"

namespace columnar {

// Why the view can never stand in for its table, in plain words, or nullptr if it can. If it can,
// the table is range table entry 1 in the keys, the parts and query->jointree->quals.
const char* WhyNeverRewritable(const ContinuousView& view);

// Whether the session may give it another value than a view does, in the same time zone.
bool DependsOnFormats(const Expr* expression);

// Why reading the view now would mean reading the whole table (it is still being built, for one),
// or nullptr. This is about cost only.
const char* WhyNotReady(const ContinuousView& view, Snapshot snapshot);

// About how many states are in packs, which the size of the state table does not tell.
double CountPackedStates(const ContinuousView& view);

bool IsUnloggedOnStandby(const ContinuousView& view);

// A scan of the view's live states, whose table is range table entry `varno`. Merging its rows
// gives the table's groups under any snapshot, because the scan computes from the table whatever
// the states cannot tell. A group may have several rows, and it exists only if its first parts
// (count(*)) add up to more than zero. `time_share` is the share of the states that the bounds on
// the time key are expected to let through.
Plan* PlanLiveStates(const ContinuousView& view, Index varno, List* outputs, List* conditions,
                     double time_share);

// From its next start on, such a scan gives only states whose time key is between these values.
void LimitLiveStates(PlanState* scan, Datum lowest, Datum highest);

// Whether the query being planned computes a view's states, and so must not be answered from one.
bool IsReadingViewSource();

void CountViewChosen(Oid state);

}  // namespace columnar
