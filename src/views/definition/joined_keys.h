#pragma once

// Which groups a change to a row of a joined table can touch.

#include <optional>

#include "views/continuous_view.h"

namespace columnar::views {

// Those in which a key has the value that the row has or had in a column. That holds for rows of
// the driver that nobody has written yet, too, which a list of groups would not.
struct JoinedKey {
  AttrNumber column;
  int mark_key;    // a position among the program's mark_keys
  bool with_null;  // also those where the key is NULL, for want of a match
};

std::optional<JoinedKey> FindJoinedKey(const ContinuousView& view, Oid joined);

}  // namespace columnar::views
