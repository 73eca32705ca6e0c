#pragma once

#include "engine/operator.h"

namespace columnar {

// The rows of all the inputs, which have these kinds of column.
OperatorPtr MakeConcatenation(const EngineContext& context, std::vector<ValueKind> kinds,
                              std::vector<OperatorPtr> inputs);

}  // namespace columnar
