#pragma once

#include <functional>

#include "options/ddl_statement.h"

namespace columnar {

// Whether the statement has a SET or RESET of options, or changes how the table is stored.
bool AltersStorage(Node* statement);

// Carries out our part of such a statement, and has `run` pass the rest to PostgreSQL.
void AlterStorage(AlterTableStmt& statement, DdlStatement& ddl,
                  const std::function<void(AlterTableStmt*)>& run);

}  // namespace columnar
