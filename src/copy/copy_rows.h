#pragma once

#include <cstdint>

#include "pg/compat_load.h"

namespace columnar {

// Does what PostgreSQL's CopyFrom does, for a table that BatchInsert accepts. From the first row
// that is unusual in its framing, the rest goes to CopyFrom itself.
uint64_t CopyRows(CopyFromState copy);

}  // namespace columnar
