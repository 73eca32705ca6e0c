#pragma once

#include "pg/postgres.h"

namespace columnar {

const TableAmRoutine* ColumnarRoutine();

inline bool IsColumnar(Relation relation) { return relation->rd_tableam == ColumnarRoutine(); }

// Without opening the relation. Guards itself.
bool IsColumnar(Oid relation);

}  // namespace columnar
