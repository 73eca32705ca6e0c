#pragma once

namespace columnar {

// Keeps the tail bounded when writers outrun group commit, or no worker comes: before they commit,
// they wait for it or do it.
void HoldBackWriters();

}  // namespace columnar
