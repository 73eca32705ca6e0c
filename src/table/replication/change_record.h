#pragma once

// The WAL records that tell logical decoding of changes. Recovery ignores them. A record is the
// table's file locator and then heap tuples, each behind its length in four bytes.

#include "pg/postgres.h"

namespace columnar {

// Stored in the WAL, and shared by all extensions of a server.
inline constexpr RmgrId kChangeResourceManager = 187;

// The numbers are stored.
enum class ChangeKind : uint8_t {
  kInsert = 0x00,  // any number of rows
  kUpdate = 0x10,  // the old row's identity, which is empty unless it has changed, and the new row
  kDelete = 0x20,  // the old row's identity, which is empty if the table has none
};

// Registers the resource manager.
void InitChangeRecords();

}  // namespace columnar
