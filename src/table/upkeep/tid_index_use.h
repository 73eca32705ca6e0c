#pragma once

#include "table/maintenance.h"

namespace columnar {

// What a row costs in the indexes that hold TIDs. Those also have entries for rows that are dead or
// not yet committed, and keep their size when entries go. Charging all that to the living rows
// would have a cap on the size drop more and more of them, and free nothing. So the bytes are
// divided by the most entries that there have been.
class TidIndexUse {
 public:
  // `live_rows` are those that `snapshot` sees.
  TidIndexUse(Relation table, Snapshot snapshot, uint64_t live_rows);

  double BytesOf(uint64_t rows) const;
  // Before retention drops rows, and before VACUUM forgets the dead ones.
  void Record() const;

 private:
  Relation table_;
  uint64_t bytes_;
  uint64_t most_rows_;
};

}  // namespace columnar
