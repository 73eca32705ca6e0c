#pragma once

// These go below a sort of which only the first rows are wanted. They drop most of the rows that
// cannot be among those, before their other columns are read, and never one that is.

#include "engine/operator.h"
#include "engine/sort/row_order.h"

namespace columnar {

// For the first `count` rows of all, or with `keeps_ties` for those that tie with them too.
OperatorPtr MakeTopRows(const EngineContext& context, OperatorPtr input,
                        const std::vector<OrderKey>& keys, uint64_t count, bool keeps_ties);

// For the first `count` rows of each group and their ties, by a first key that has no collator.
OperatorPtr MakeTopRowsOfGroups(const EngineContext& context, OperatorPtr input,
                                const std::vector<InputId>& group_keys, const OrderKey& first_key,
                                uint64_t count);

}  // namespace columnar
