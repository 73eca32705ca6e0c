#pragma once

#include "pg/postgres.h"

namespace columnar {

// Sketches hold PostgreSQL's extended hashes, which agree with equality, and which hash
// partitioning keeps the same from release to release. But those fold a 64-bit integer to 32 bits
// first.
inline bool IsItsOwnHash(Oid base_type) {
  return base_type == INT8OID || base_type == TIMEOID || base_type == TIMESTAMPOID ||
         base_type == TIMESTAMPTZOID;
}

}  // namespace columnar
