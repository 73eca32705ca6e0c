#pragma once

// A view's result can change without a write, when something that its query uses does.

#include "pg/hooks.h"

namespace columnar::views {

// It has been made, replaced or altered.
void AfterChangingFunction(Oid function);

// An attribute has been added to a composite type or any other relation, or dropped from it.
void AfterChangingFields(Oid relation);

// Runs any statement.
void RunAndNoteChangedCode(const pg::UtilityCall& call);

}  // namespace columnar::views
