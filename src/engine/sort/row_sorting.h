#pragma once

#include "engine/sort/row_order.h"

namespace columnar {

// The work of RowOrder::Sort.
void SortRowNumbers(const RowOrder& order, KeyColumns columns, uint32_t rows,
                    Buffer<uint32_t>& sorted);

}  // namespace columnar
