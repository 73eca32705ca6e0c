#pragma once

#include "pg/postgres.h"

namespace columnar {

// The command that did something. An invalid xid means that nobody did, a frozen one that it
// happened before every snapshot.
struct Stamp {
  TransactionId xid = InvalidTransactionId;
  CommandId cid = 0;

  bool IsSet() const { return TransactionIdIsValid(xid); }
  bool operator==(const Stamp&) const = default;
};

inline constexpr Stamp kFrozenStamp = {FrozenTransactionId, 0};

}  // namespace columnar
