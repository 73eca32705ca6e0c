#pragma once

#include "views/continuous_view.h"

namespace columnar::views {

// Creates the three hidden relations of `view`, which nobody but its owner can read, and fills in
// their OIDs.
void CreateViewStorage(ContinuousView* view, Query* definition);

// A crash empties an unlogged table, and the view has to notice. So the marks are unlogged while
// it follows such a table. The states never are, since they hold history.
void MatchPersistence(const ContinuousView& view);

void MoveStorage(const ContinuousView& view, const char* tablespace);

// Runs a statement that users may not run on a view's relations.
void ChangeStorage(const ContinuousView& view, const char* sql);
bool IsChangingStorage();

// Changes the type of a column in the catalog alone.
void RetypeColumn(Oid relation, AttrNumber column, const FormData_pg_attribute& model);

// Gathers the planner's statistics.
void AnalyzeStates(const ContinuousView& view);

// As a view of version 1 does.
bool LacksPackColumns(const ContinuousView& view);
// Returns false if its state table is in use.
bool TryToAddPackColumns(const ContinuousView& view);

}  // namespace columnar::views
