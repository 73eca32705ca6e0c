#pragma once

// Keeps views right through DDL and retention on the tables that they follow.

#include "pg/postgres.h"

namespace columnar::views {

// Moves the rows of the partitions that the statement drops into their views' history.
void BeforeDroppingTables(const DropStmt& statement);

void BeforeAlteringTable(const AlterTableStmt& statement, Oid table);
void AfterAlteringTable(const AlterTableStmt& statement, Oid table);
void BeforeDroppingOwned(const DropOwnedStmt& statement);

// Whether a trigger or an event trigger may be running between a change to a table and the moment
// at which its views hear of it.
bool IsInTableChange();
void AfterTruncating();

// Acts on what the object access hook has noted. Call it after each utility statement.
void FinishSourceChanges();

void InitSourceDdl();

}  // namespace columnar::views
