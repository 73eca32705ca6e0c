#pragma once

// group_commit_mode = async: a transaction that wrote only such tables does not wait for the WAL.

#include "pg/postgres.h"

namespace columnar {

void NoteAsynchronousTable(Oid table);
// For a table that is written only on behalf of others, such as a continuous view's states: it has
// no say in how the transaction commits.
void NoteDerivedTable(Oid table);

// Just before the commit record is written.
void ChooseCommitMode();
void ForgetCommitMode();

}  // namespace columnar
