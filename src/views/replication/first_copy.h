#pragma once

// A subscriber's views follow the rows that it is sent, but no row stands for history. So a view
// that the publisher has too takes that over when its table is first copied. It does so under the
// snapshot of that copy, in which each row is either in the table or in the history.

namespace columnar::views {

// Whether this process is making such a copy, and FinishFirstCopy has yet to be called.
bool IsInFirstCopy();

// Call it once the rows have arrived.
void FinishFirstCopy();

void InitFirstCopy();

}  // namespace columnar::views
