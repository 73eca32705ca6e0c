#pragma once

#include "pg/postgres.h"

namespace columnar::pg {

// Reads text as the type's input function does, but returns false where that would call the text
// invalid. The type is one that a try_ function returns. Jumps.
bool TryInput(Oid type, char* input, Datum* result);

}  // namespace columnar::pg
