// PostgreSQL's order of floats, in which NaN is equal to itself and above everything else.
#pragma once

#include <cmath>

namespace columnar {

inline bool IsBelowInSql(double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); }
inline double LesserInSql(double a, double b) { return IsBelowInSql(a, b) ? a : b; }
inline double GreaterInSql(double a, double b) { return IsBelowInSql(b, a) ? a : b; }

}  // namespace columnar
