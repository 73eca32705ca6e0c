// Some expressions are the same throughout a time bucket without naming it.
#pragma once

#include "pg/postgres.h"

namespace columnar::rewrite {

// A copy with the same value in which such buckets are written out, so that they can be matched:
//
//   extract(hour from t)              extract(hour from date_trunc('hour', t::timestamp))
//   floor(extract(epoch from t) / n)  floor(floor(extract(epoch from t) / n) * n / n)
Node* RevealBuckets(Node* expression);

}  // namespace columnar::rewrite
