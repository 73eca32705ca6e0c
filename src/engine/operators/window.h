#pragma once

#include "engine/window/window_spec.h"

namespace columnar {

// `input` is in order, or gives clusters that hold whole partitions. The columns are the input's,
// and then the results of each call.
OperatorPtr MakeWindow(const EngineContext& context, OperatorUsage& usage, OperatorPtr input,
                       WindowSpec spec);

}  // namespace columnar
