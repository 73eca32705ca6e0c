#pragma once

#include "engine/operator.h"

namespace columnar {

// For an operator whose streams call PostgreSQL all the time: has the host alone run one of them,
// and hands copies of its slices to the lanes.
OperatorPtr MakeOnHost(OperatorPtr input);

}  // namespace columnar
