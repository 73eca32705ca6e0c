#pragma once

#include <cstddef>

namespace columnar {

// Before work that may hold so many bytes. If that is much, malloc keeps up to 64 MB of what is
// freed from then on: faulting pages in and unmapping them takes a fifth of a large grouping, and
// more with threads, which wait for each other to do it.
void KeepFreedMemoryFor(size_t budget_bytes);

}  // namespace columnar
