#pragma once

// A view's result can change without a write, when something that its query uses does.

#include "pg/hooks.h"

namespace columnar::views {

// It has been replaced or altered.
void AfterChangingFunction(Oid function);

// Attributes may have been added to a composite type or a table's row type, or dropped from it.
void AfterAlteringFields(const AlterTableStmt& statement, Oid relation);

// Runs any statement.
void RunAndNoteChangedCode(const pg::UtilityCall& call);

}  // namespace columnar::views
