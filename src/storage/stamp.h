#pragma once

#include "pg/postgres.h"

namespace columnar {

// The command that did something. An invalid xid means that nobody did, a frozen one that it
// happened before every snapshot.
struct Stamp {
  TransactionId xid = InvalidTransactionId;
  CommandId cid = 0;

  bool IsSet() const { return TransactionIdIsValid(xid); }
  // As on a heap, freezing keeps the xid for the column xmin. It takes the command id's place.
  Stamp Frozen() const {
    return TransactionIdIsNormal(xid) ? Stamp{FrozenTransactionId, xid} : *this;
  }
  TransactionId OriginalXid() const { return xid == FrozenTransactionId && cid != 0 ? cid : xid; }
  CommandId OriginalCid() const { return xid == FrozenTransactionId ? FirstCommandId : cid; }
  bool operator==(const Stamp&) const = default;
};

inline constexpr Stamp kFrozenStamp = {FrozenTransactionId, 0};

}  // namespace columnar
