#pragma once

namespace columnar {

// Set by the host program; it throws when the work should stop. Only the host thread calls it.
inline void (*cancel_check)() = nullptr;

// Every long loop calls this once a batch, on any thread.
void CheckForCancel();

}  // namespace columnar
