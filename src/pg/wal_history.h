#pragma once

// Whether this server has what was written up to a point in the WAL, here or elsewhere. All of
// this throws.

#include "pg/postgres.h"

namespace columnar::pg {

struct WalPoint {
  TimeLineID timeline = 0;
  XLogRecPtr lsn = InvalidXLogRecPtr;
};

enum class WalStanding : uint8_t {
  kReached,
  kAhead,      // this standby has yet to replay it
  kAbandoned,  // a failover or a recovery has branched off before it
};

TimeLineID CurrentTimeline();
WalStanding StandingOf(WalPoint point);

}  // namespace columnar::pg
