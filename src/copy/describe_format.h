#pragma once

#include <span>

#include "parse/copy_format.h"
#include "pg/compat_load.h"
#include "table/column_type.h"

namespace columnar {

// All but the kind of line end, which only the input tells. `types` are the table's.
CopyFormat DescribeFormat(const CopyFromStateData& copy, std::span<const ColumnType> types);

}  // namespace columnar
