#pragma once

#include "engine/operator.h"

namespace columnar {

// Has the host alone run one stream, and hands copies of its slices to the lanes. It is for an
// operator that calls PostgreSQL all the time, or must keep the order of its rows.
OperatorPtr MakeOnHost(OperatorPtr input);

}  // namespace columnar
