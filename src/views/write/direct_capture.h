#pragma once

// Quicker ways for inserted rows to reach a view than through its trigger's WHEN clause, which
// PostgreSQL parses and plans for every statement and calls for every row.

namespace columnar::views {

void InitDirectCapture();

}  // namespace columnar::views
