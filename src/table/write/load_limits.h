#pragma once

// The memory and the threads that a load may use.

#include <cstddef>

namespace columnar {

// The setting columnar.write_buffer_size.
inline int write_buffer_kilobytes = 128 * 1024;

// Whether this backend may go on holding that many bytes of rows. Beyond a few megabytes each, the
// server's loads share a pool of twice the setting, in equal parts.
bool ClaimLoadMemory(size_t bytes);
// Gives back what it has claimed beyond that many bytes.
void ReleaseLoadMemory(size_t bytes_kept);
// Whether what it has claimed is still within its part.
bool IsLoadMemoryFair();

unsigned LoadLanes();

void InitLoadLimits();

}  // namespace columnar
