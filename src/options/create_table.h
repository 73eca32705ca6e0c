#pragma once

#include <string>

#include "base/error.h"
#include "options/ddl_statement.h"

namespace columnar {

// CREATE TABLE, or CREATE TABLE AS or MATERIALIZED VIEW, perhaps under EXPLAIN.
bool CreatesTable(Node* statement);

// Takes our options out of such a statement, which PostgreSQL would refuse with them, and leaves
// them with `ddl` to be stored as soon as the table exists.
void PrepareCreateTable(Node* statement, DdlStatement& ddl);

// Whether a table that names this access method, or none, is columnar.
bool IsColumnarMethodName(const char* name);

Error OptionNeedsColumnarError(const std::string& option);

}  // namespace columnar
