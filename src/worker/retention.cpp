#include "worker/retention.h"

#include "pg/guard.h"
#include "worker/size_cap.h"

namespace columnar {

bool HasLocalTimes(Relation table) {
  const AttrNumber column = OptionsOf(table).time_column;
  if (column == InvalidAttrNumber) return false;
  const Oid type = TupleDescAttr(RelationGetDescr(table), column - 1)->atttypid;
  return type == TIMESTAMPOID || type == DATEOID;
}

int64_t AsColumnTime(Relation table, TimestampTz moment) {
  if (!HasLocalTimes(table)) return moment;
  // The column may hold UTC or local time. The earlier reading drops no row before its time.
  return std::min(moment, pg::Call([&] {
                    return DatumGetTimestamp(
                        DirectFunctionCall1(timestamptz_timestamp, TimestampTzGetDatum(moment)));
                  }));
}

int64_t CutoffOfAge(Relation table, const Interval& age) {
  const int64_t now = AsColumnTime(table, GetCurrentTimestamp());
  // Without a time zone, so that days and months are UTC's, as the windows are.
  return pg::Call([&] {
    return DatumGetTimestamp(
        DirectFunctionCall2(timestamp_mi_interval, TimestampGetDatum(now), PointerGetDatum(&age)));
  });
}

std::optional<int64_t> RetentionCutoff(Relation table, Snapshot snapshot) {
  const TableOptions options = OptionsOf(table);
  std::optional<int64_t> cutoff;
  if (options.retention) cutoff = CutoffOfAge(table, *options.retention);
  const int64_t now = AsColumnTime(table, GetCurrentTimestamp());
  return std::max(cutoff, CutoffOfSize(table, snapshot, now));
}

}  // namespace columnar
