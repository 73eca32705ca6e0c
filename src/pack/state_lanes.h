#pragma once

// As column_lanes.h, for serialised states (summary/packed_state.h). As bytes they would hardly
// compress, since each ends in a checksum.

#include "pack/column_lanes.h"

namespace columnar {

// Of first, last and last_not_null.
void SplitTimedValues(const Column& states, bool are_floats, LaneSink sink);
void JoinTimedValues(LaneSource& source, Column& out);

// Of counter_increase.
void SplitSamples(const Column& states, LaneSink sink);
void JoinSamples(LaneSource& source, Column& out);

}  // namespace columnar
