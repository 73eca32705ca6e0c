#pragma once

// Our running states in the forms that PostgreSQL's combine functions take. These allocate in the
// current memory context and may raise PostgreSQL errors.

#include "pg/postgres.h"
#include "vector/reductions.h"

namespace columnar {

// sum(int2) and sum(int4).
NullableDatum AsBigintSum(const IntegerSum& state);
// avg(int2) and avg(int4).
NullableDatum AsBigintPair(const IntegerSum& state);
// sum(int8) and avg(int8).
NullableDatum AsSerializedSum(const IntegerSum& state);
// avg, variance and stddev of floats.
NullableDatum AsMoments(const FloatMoments& state);

}  // namespace columnar
