#pragma once

// Runs an INSERT of many rows through a BatchInsert, in place of ModifyTable's loop.

namespace columnar {

void InitInsertSelect();

}  // namespace columnar
