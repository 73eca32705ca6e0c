#pragma once

namespace columnar {

// Set by the host program; it throws when the work should stop.
inline void (*cancel_check)() = nullptr;

// Every long loop calls this once a batch.
inline void CheckForCancel() {
  if (cancel_check != nullptr) cancel_check();
}

}  // namespace columnar
