#pragma once

#include <cstdint>

namespace columnar::pg {

// Installed by whoever limits queries. It may throw, or set PostgreSQL's cancel flag.
inline void (*scan_listener)(uint64_t rows, uint64_t bytes) = nullptr;

// Every scan of a columnar table reports here, once a batch, what it has newly read.
inline void MeterScan(uint64_t rows, uint64_t bytes) {
  if (scan_listener != nullptr) scan_listener(rows, bytes);
}

}  // namespace columnar::pg
