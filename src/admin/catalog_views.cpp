// The functions behind columnar.tables, .segments, .columns and .compactions.

#include <algorithm>
#include <array>
#include <set>

#include "admin/result_rows.h"
#include "admin/table_access.h"
#include "base/cancel.h"
#include "pg/subtransaction.h"
#include "segment/segment_reader.h"
#include "table/maintenance.h"
#include "table/table_reader.h"
#include "worker/job_history.h"
#include "worker/relation_state.h"
#include "worker/settings.h"

namespace columnar {
namespace {

struct TimeRange {
  std::optional<int64_t> min;
  std::optional<int64_t> max;

  void Add(std::optional<int64_t> time) {
    if (!time) return;
    min = std::min(min.value_or(*time), *time);
    max = std::max(max.value_or(*time), *time);
  }

  void Add(const SegmentEntry& segment, const TimeWindows& windows) {
    const std::optional<ClosedRange> times = windows.TimesOf(segment);
    if (!times) return;
    Add(times->first);
    Add(times->last);
  }
};

std::optional<double> Ratio(uint64_t numerator, uint64_t denominator) {
  if (denominator == 0) return {};
  return static_cast<double>(numerator) / static_cast<double>(denominator);
}

struct TableFigures {
  TableSummary summary;
  uint64_t segment_rows = 0;
  uint64_t deleted_rows = 0;
  uint64_t rewritten_rows = 0;
  uint64_t raw_bytes = 0;
  uint64_t stored_bytes = 0;
  TimeRange times;
};

void AddTimesOfTail(Relation table, const TimeWindows& windows, TimeRange& times) {
  const TableReader reader(table, GetActiveSnapshot(), TableReader::Purpose::kUpkeep);
  std::vector<bool> wanted(reader.types().size());
  wanted[windows.column() - 1] = true;
  RowBatch batch;
  for (auto range = reader.TailRangeFrom(0); range; range = reader.TailRangeFrom(range->end)) {
    CheckForCancel();
    reader.ReadTail(*range, wanted, batch);
    for (uint32_t row = 0; row < batch.rows(); ++row) times.Add(windows.TimeOf(batch, row));
  }
}

TableFigures MeasureTable(Relation table) {
  TableFigures figures;
  figures.summary = Summarize(table, GetActiveSnapshot());
  const TimeWindows windows(table, OptionsOf(table));
  for (const auto& segment : figures.summary.segments) {
    figures.segment_rows += segment.entry.rows;
    figures.deleted_rows += segment.deleted_rows;
    figures.rewritten_rows += segment.entry.rewritten_rows;
    figures.raw_bytes += segment.entry.raw_bytes;
    figures.stored_bytes += segment.entry.stored_bytes;
    figures.times.Add(segment.entry, windows);
  }
  if (figures.summary.tail_rows > 0 && windows.column() != InvalidAttrNumber) {
    AddTimesOfTail(table, windows, figures.times);
  }
  return figures;
}

void DescribeTable(Relation table, ResultRows& rows) {
  constexpr int kFigureColumns = 11;
  TableFigures figures;
  const auto error = pg::TrySubtransaction([&] {
    figures = MeasureTable(table);
    return true;
  });
  if (error) {
    // A damaged table must not hide the others.
    if (error->data()->sqlerrcode != ERRCODE_DATA_CORRUPTED) throw pg::PostgresError(*error);
    for (int i = 0; i < kFigureColumns; ++i) rows.Null();
    rows.Text(error->what()).Time(GetCurrentTimestamp()).End();
    return;
  }
  const TableSummary& summary = figures.summary;
  const uint64_t raw_bytes = figures.raw_bytes + summary.tail_bytes;
  const uint64_t stored_bytes = figures.stored_bytes + summary.tail_bytes;
  rows.Bigint(figures.segment_rows - figures.deleted_rows + summary.tail_rows);
  rows.Bigint(figures.deleted_rows + summary.tail_deleted_rows);
  rows.Bigint(summary.segments.size()).Bigint(summary.tail_rows).Bigint(summary.tail_bytes);
  rows.Bigint(raw_bytes).Bigint(stored_bytes).Double(Ratio(raw_bytes, stored_bytes));
  rows.Time(figures.times.min).Time(figures.times.max);
  rows.Double(Ratio(figures.segment_rows + figures.rewritten_rows, figures.segment_rows));

  const RelationState::Report failure = StateOf(RelationGetRelid(table)).failure;
  if (failure.time == 0) return rows.Null().Null().End();
  rows.Text(failure.message.text()).Time(failure.time).End();
}

std::string WhyUpkeepWaits(Relation table) {
  // Most snapshots are gone sooner.
  constexpr int kNapsOfOldSnapshot = 30;
  if (RecoveryInProgress()) return "";
  if (!compactor_enabled) return "The setting columnar.enable_compactor is off.";
  if (RelationUsesLocalBuffers(table)) return "Workers cannot reach a temporary table.";
  const RelationState state = StateOf(RelationGetRelid(table));
  if (state.obstacle.time != 0) {
    return Format("%s: %s", NameOf(state.obstacle.task), state.obstacle.message.bytes.data());
  }
  if (state.reclaim_held_since != 0 &&
      GetCurrentTimestamp() > state.reclaim_held_since + Naps(kNapsOfOldSnapshot)) {
    return "reclaim: An old transaction, replication slot or standby may still need replaced rows.";
  }
  return "";
}

void DescribeUpkeep(Relation table, ResultRows& rows) {
  std::optional<TimestampTz> tail_since;
  const auto error = pg::TrySubtransaction([&] {
    tail_since = TailSince(table);
    return true;
  });
  // The table's figures tell of damage.
  if (error && error->data()->sqlerrcode != ERRCODE_DATA_CORRUPTED) throw pg::PostgresError(*error);
  rows.Time(tail_since).TextOrNull(WhyUpkeepWaits(table)).End();
}

void DescribeSegments(Relation table, ResultRows& rows) {
  constexpr std::array kCodecNames = {"none", "lz4", "zstd"};
  const TableReader reader(table, GetActiveSnapshot(), TableReader::Purpose::kUpkeep);
  const TimeWindows windows(table, OptionsOf(table));
  for (const auto& segment : Summarize(table, GetActiveSnapshot()).segments) {
    CheckForCancel();
    const SegmentEntry& entry = segment.entry;
    const Codec codec = reader.Open(entry)->spec().compression.codec;
    const std::optional<int64_t> window = windows.NumberOf(entry);
    TimeRange times;
    times.Add(entry, windows);

    rows.Bigint(entry.id).Bigint(entry.rows - segment.deleted_rows).Bigint(segment.deleted_rows);
    rows.Bigint(entry.blocks).Bigint(entry.raw_bytes).Bigint(entry.stored_bytes);
    rows.Text(kCodecNames.at(static_cast<size_t>(codec))).Time(times.min).Time(times.max);
    if (window && *window != TimeWindows::kTimeless) {
      rows.Time(windows.Bounds(*window).begin);
    } else {
      rows.Null();
    }
    rows.Integer(entry.level).Time(entry.written_at).End();
  }
}

void DescribeColumns(Relation table, ResultRows& rows) {
  struct Total {
    uint64_t raw_bytes = 0;
    uint64_t stored_bytes = 0;
    std::set<std::string> encodings;
  };
  const TableReader reader(table, GetActiveSnapshot(), TableReader::Purpose::kUpkeep);
  std::vector<Total> totals(reader.types().size());
  for (const SegmentEntry& entry : reader.segments()) {
    CheckForCancel();
    const auto segment = reader.Open(entry);
    for (uint32_t i = 0; i < std::min<size_t>(segment->columns(), totals.size()); ++i) {
      const ColumnSummary summary = segment->Summary(i);
      totals[i].raw_bytes += summary.raw_bytes;
      totals[i].stored_bytes += summary.stored_bytes;
      totals[i].encodings.insert(summary.encodings.begin(), summary.encodings.end());
    }
  }
  for (int i = 0; const Total& total : totals) {
    const FormData_pg_attribute* column = TupleDescAttr(RelationGetDescr(table), i++);
    if (column->attisdropped) continue;
    rows.Integer(column->attnum).Text(NameStr(column->attname));
    rows.Text(
        pg::Call([&] { return format_type_with_typemod(column->atttypid, column->atttypmod); }));
    rows.Bigint(total.raw_bytes).Bigint(total.stored_bytes);
    rows.Double(Ratio(total.raw_bytes, total.stored_bytes));
    rows.TextArray({total.encodings.begin(), total.encodings.end()}).End();
  }
}

Datum DescribeIfVisible(FunctionCallInfo fcinfo, void (*describe)(Relation, ResultRows&)) {
  ResultRows rows(fcinfo);
  WithVisibleTable(PG_GETARG_OID(0), [&](Relation table) { describe(table, rows); });
  PG_RETURN_VOID();
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_table_figures) { return DescribeIfVisible(fcinfo, DescribeTable); }

COLUMNAR_SQL_FUNCTION(columnar_upkeep_state) { return DescribeIfVisible(fcinfo, DescribeUpkeep); }

COLUMNAR_SQL_FUNCTION(columnar_segment_figures) {
  return DescribeIfVisible(fcinfo, DescribeSegments);
}

COLUMNAR_SQL_FUNCTION(columnar_column_figures) {
  return DescribeIfVisible(fcinfo, DescribeColumns);
}

COLUMNAR_SQL_FUNCTION(columnar_recent_jobs) {
  constexpr std::array kStateNames = {"running", "done", "canceled", "failed", "rolled back"};
  ResultRows rows(fcinfo);
  for (const JobRecord& job : RecentJobs()) {
    if (!MaySeeFigures(job.relation)) continue;
    const bool is_running = job.state == JobRecord::State::kRunning;
    rows.ObjectId(job.relation).Text(NameOf(job.task));
    rows.Text(kStateNames.at(static_cast<size_t>(job.state))).Boolean(job.is_background);
    rows.Integer(job.pid).Time(job.started_at);
    rows.Time(is_running ? std::nullopt : std::optional(job.finished_at));
    rows.Bigint(job.figures.input_segments).Bigint(job.figures.output_segments);
    rows.Bigint(job.figures.rows_total).Bigint(job.figures.rows_done);
    rows.Bigint(job.figures.bytes_written).TextOrNull(job.error.text()).End();
  }
  PG_RETURN_VOID();
}

}  // namespace columnar
