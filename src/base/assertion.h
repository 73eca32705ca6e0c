#pragma once

#ifndef COLUMNAR_ASSERTIONS_START_ON
#define COLUMNAR_ASSERTIONS_START_ON false
#endif

namespace columnar {

// A switch and not a build option, so that the tests check the very library that is shipped.
inline bool assertions_are_on = COLUMNAR_ASSERTIONS_START_ON;

[[noreturn]] void FailAssertion(const char* condition, const char* file, int line);

}  // namespace columnar

// For what only a bug can break, never for stored or users' data. It costs a branch while off, so
// check a batch and not a value.
#define COLUMNAR_ASSERT(condition)                                    \
  (__builtin_expect(::columnar::assertions_are_on, 0) && !(condition) \
       ? ::columnar::FailAssertion(#condition, __FILE__, __LINE__)    \
       : void())
