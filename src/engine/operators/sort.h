#pragma once

#include "engine/operator.h"
#include "engine/sort/row_order.h"

namespace columnar {

struct SortSpec {
  std::vector<OrderKey> keys;
  // With so many leading keys, which have no collator, only rows that agree in them need be in
  // order. Those come together, and in one stream. With none, one stream gets all rows.
  size_t cluster_keys = 0;
  double expected_bytes = 0;
};

OperatorPtr MakeSort(const EngineContext& context, OperatorUsage& usage, OperatorPtr input,
                     SortSpec spec);

}  // namespace columnar
