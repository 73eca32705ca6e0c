#pragma once

// Finds continuous views. Answers are cached, the negative ones too.

#include "views/continuous_view.h"

namespace columnar {

// The views (ContinuousView*) that follow writes to `table`, which the caller has locked. Making
// or dropping one invalidates the table's plans. A partition does not list its parent's views.
List* ViewsOnTable(Oid table);

// These return nullptr for any other relation.
const ContinuousView* FindViewByState(Oid state);
const ContinuousView* FindView(Oid view);

// Whether `relation` is where some view keeps its query, states or marks. Reads the catalogs.
bool IsViewStorage(Oid relation);

// InvalidOid if it names anything else. Takes no lock.
Oid ContinuousViewNamed(const RangeVar* name);

// The state tables of all the continuous views in the database.
List* AllViewStates();

// The continuous views (ContinuousView*) whose left-most relation is `view`.
List* ViewsOnView(const ContinuousView& view);

// Those of them that keep history, and so count the buckets that its retention hides.
List* KeepersOf(const ContinuousView& view);

// The view that is the left-most relation of `view`. Null until a restore has come to it.
const ContinuousView* InnerView(const ContinuousView& view);

// One view's interest in one table.
struct Follower {
  Oid state;
  Oid source;  // what the view's query names: the table, or one that it is a partition of
};

// The Followers of `table`, those of its ancestors included.
List* FollowersOf(Oid table);
bool IsFollowedBy(Oid table, Follower wanted);

void InitViewCatalog();

}  // namespace columnar
