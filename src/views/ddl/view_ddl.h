#pragma once

// Statements about a continuous view or its hidden relations.

#include "pg/hooks.h"
#include "views/catalog/trigger_catalog.h"

namespace columnar::views {

// These run the statement.
void AlterContinuousView(const pg::UtilityCall& call, const Marker& marker);
void DropViews(const pg::UtilityCall& call);
void CreateTriggerOrMarker(const pg::UtilityCall& call);

// These only raise an error, for a statement that would break a view.
void CheckAlterStorage(const AlterTableStmt& statement, const Marker& marker);
void CheckCreateIndex(const IndexStmt& statement);
void CheckCreateRule(const RuleStmt& statement);
void CheckNotStorage(const RangeVar* relation);

void BeforeDroppingTrigger(const DropStmt& statement);

}  // namespace columnar::views
