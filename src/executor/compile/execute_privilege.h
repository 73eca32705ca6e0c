#pragma once

#include "pg/postgres.h"

namespace columnar {

// Raises PostgreSQL's error unless the user may execute every function, operator and aggregate in
// an expression, or in a list of them. A kernel calls none of these, so a plan node checks what it
// will compile when it is initialised, as PostgreSQL's own nodes do. Jumps.
void CheckExecutePrivileges(void* expressions);

}  // namespace columnar
