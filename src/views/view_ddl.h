#pragma once

// Statements about a continuous view or its hidden relations.

#include "views/trigger_catalog.h"
#include "views/utility_call.h"

namespace columnar::views {

// These run the statement.
void AlterContinuousView(const UtilityCall& call, const Marker& marker);
void DropViews(const UtilityCall& call);
void CreateTriggerOrMarker(const UtilityCall& call);

// These only raise an error, for a statement that would break a view.
void CheckAlterStorage(const AlterTableStmt& statement, const Marker& marker);
void CheckCreateIndex(const IndexStmt& statement);
void CheckCreateRule(const RuleStmt& statement);
void CheckNotStorage(const RangeVar* relation);

void BeforeDroppingTrigger(const DropStmt& statement);

}  // namespace columnar::views
