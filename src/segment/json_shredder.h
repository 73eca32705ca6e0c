#pragma once

#include "base/column.h"
#include "encoding/encoding.h"

namespace columnar {

// Writes a directory and then the subcolumns (see shredded_layout.h), and returns the size of the
// former. Writes nothing and returns 0 if no key is frequent. `documents` is flat.
size_t TryShredDocuments(const Column& documents, uint32_t max_subcolumns, Encoder& out);

}  // namespace columnar
