#pragma once

namespace columnar::pg {

// Makes max_parallel_workers bound the helper threads of all the server's processes together.
void InitThreads();

// The host and so many helpers, but no more than the server allows or the process has cores.
unsigned LanesWithHelpers(int helpers);

}  // namespace columnar::pg
