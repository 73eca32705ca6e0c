#pragma once

#include "pg/postgres.h"
#include "summary/point_array.h"
#include "summary/range_samples.h"

namespace columnar {

// Throws if either has months, whose length varies.
RangeSteps RangeStepsOf(const Interval& step, const Interval& window);

// For the result type of rate() and its kin. Jumps.
PointArrayLayout PointArrayLayoutOf(Oid array_type);

}  // namespace columnar
