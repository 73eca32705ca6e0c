#include "base/assertion.h"

#include <cstdio>
#include <cstdlib>

namespace columnar {

void FailAssertion(const char* condition, const char* file, int line) {
  // The prefix is that of PostgreSQL's own assertions, which people search logs for.
  std::fprintf(stderr, "TRAP: failed COLUMNAR_ASSERT(%s) at %s:%d\n", condition, file, line);
  std::abort();
}

}  // namespace columnar
