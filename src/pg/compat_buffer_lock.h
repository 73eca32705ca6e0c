#pragma once

#include "pg/postgres.h"

extern "C" {
#include <storage/buf_internals.h>
}

namespace columnar::pg {

// ConditionalLockBuffer for either mode. The buffer is pinned. Jumps.
inline bool TryLockBuffer(::Buffer buffer, bool is_exclusive) {
  return BufferIsLocal(buffer) ||
         LWLockConditionalAcquire(BufferDescriptorGetContentLock(GetBufferDescriptor(buffer - 1)),
                                  is_exclusive ? LW_EXCLUSIVE : LW_SHARED);
}

}  // namespace columnar::pg
