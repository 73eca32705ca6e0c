#pragma once

// Splits a view's query in two: what is stored of the table's rows, and how the stored states
// become the query's result.

#include "views/continuous_view.h"

namespace columnar::views {

// For a view with a target, the keys are the query's columns and nothing is merged. Raises an error
// for an aggregate that cannot be maintained.
StateLayout BuildLayout(Query* definition, bool has_target, int time_key);

// The keys that the query itself groups by, or all if it does not aggregate.
List* GroupKeysOf(const StateLayout& layout, const Query* definition);

// The numbers of the keys that could be the time key.
List* TimeKeyCandidates(const StateLayout& layout, const Query* definition);

// Whether rows that the query groups together have identical values of what it groups by.
bool HasExactGroups(const Query* definition);

// The definition changed to return the keys and then the parts.
Query* StatesQuery(const ContinuousView& view);

// The rule of the view that users read.
Query* ReadingQuery(const ContinuousView& view);

// The keys and then the parts of the states that columnar.read_states selects.
Query* SelectStates(const ContinuousView& view, bool with_history, AclMode required);

// Groups `query`, a SelectStates or the like, by its keys, and merges its parts.
void MergeStates(const StateLayout& layout, Query* query);

// For a query that groups by the keys. States that are stored in the order of time are quicker to
// read through their index.
void OrderByTime(const StateLayout& layout, Query* query);

// The keys and then the parts.
List* StateExpressions(const StateLayout& layout);

// What the `index`th of those is called in the state table.
char* StateColumnName(const StateLayout& layout, int index);

}  // namespace columnar::views
