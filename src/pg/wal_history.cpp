#include "pg/wal_history.h"

#include "pg/guard.h"
#include "pg/nodes.h"

extern "C" {
#include <access/timeline.h>
#include <access/xlogrecovery.h>
}

namespace columnar::pg {
namespace {

// Jumps.
WalPoint EndOfWal() {
  WalPoint end;
  if (!RecoveryInProgress()) return {GetWALInsertionTimeLine(), GetXLogInsertRecPtr()};
  // A page can already have the record that is being replayed.
  end.lsn = GetCurrentReplayRecPtr(&end.timeline);
  return end;
}

}  // namespace

TimeLineID CurrentTimeline() { return Call(EndOfWal).timeline; }

WalStanding StandingOf(WalPoint point) {
  return Call([&] {
    const WalStanding not_yet =
        RecoveryInProgress() ? WalStanding::kAhead : WalStanding::kAbandoned;
    const WalPoint end = EndOfWal();
    if (point.timeline > end.timeline) return not_yet;
    if (point.timeline == end.timeline)
      return point.lsn <= end.lsn ? WalStanding::kReached : not_yet;
    for (const auto* earlier : Each<TimeLineHistoryEntry*>(readTimeLineHistory(end.timeline))) {
      if (earlier->tli == point.timeline && point.lsn <= earlier->end) return WalStanding::kReached;
    }
    return WalStanding::kAbandoned;
  });
}

}  // namespace columnar::pg
