// TABLESAMPLE and ANALYZE.

#include <cmath>

#include "pg/compat_table.h"
#include "storage/row_marks.h"
#include "storage/tail.h"
#include "table/callbacks/install.h"
#include "table/callbacks/scan_state.h"

namespace columnar {
namespace {

// TABLESAMPLE picks among the blocks of TIDs, counted from the lowest that can be in use.
bool NextSampleBlock(TableScanDesc scan, SampleScanState* node) {
  ScanState& state = StateOf(scan);
  if (!state.sampled_ids) {
    const Metapage meta = ReadMetapage(scan->rs_rd);
    state.sampled_ids = {meta.row_id_floor - meta.row_id_floor % kRowsPerTidBlock,
                         meta.next_row_id};
  }
  const auto blocks = static_cast<BlockNumber>(std::min<uint64_t>(
      (state.sampled_ids->end - state.sampled_ids->begin + kRowsPerTidBlock - 1) / kRowsPerTidBlock,
      MaxBlockNumber));
  if (blocks == 0) return false;
  CHECK_FOR_INTERRUPTS();
  if (node->tsmroutine->NextSampleBlock != nullptr) {
    state.block = node->tsmroutine->NextSampleBlock(node, blocks);
  } else {
    state.block = state.block + 1 < blocks ? state.block + 1 : InvalidBlockNumber;
  }
  return state.block != InvalidBlockNumber;
}

bool NextSampleRow(TableScanDesc scan, SampleScanState* node, TupleTableSlot* slot) {
  const ScanState& state = StateOf(scan);
  const RowId first = state.sampled_ids->begin + state.block * kRowsPerTidBlock;
  const ItemPointerData tid = TidOf(first);
  const auto offsets =
      static_cast<OffsetNumber>(std::min(kRowsPerTidBlock, state.sampled_ids->end - first));
  for (;;) {
    const OffsetNumber offset = node->tsmroutine->NextSampleTuple(node, state.block, offsets);
    if (offset == InvalidOffsetNumber) break;
    if (FetchForScan(scan, ItemPointerGetBlockNumber(&tid), offset, slot)) {
      pgstat_count_heap_getnext(scan->rs_rd);
      return true;
    }
  }
  ExecClearTuple(slot);
  return false;
}

// Those that VACUUM would do something about.
double CountUnvacuumedRows(Relation table) {
  uint64_t rows = ReadMetapage(table).dead_rows;
  MarkCursor marks(table, kAllRowIds);
  while (const auto mark = marks.Next()) {
    const TransactionId deleter = mark->deleted().xid;
    if (TransactionIdIsNormal(deleter) && OutcomeOf(deleter) == Outcome::kCommitted) ++rows;
  }
  return static_cast<double>(rows);
}

// A heap's sample holds pointers to long values, but ours holds the values. So if the rows are wide
// ANALYZE is offered only one in this many.
uint64_t SampleStride(const RowScan& rows, Relation table, BlockNumber blocks) {
  constexpr double kMaxSampleBytes = 128 << 20;
  constexpr double kRowsPerTarget = 300;
  double raw_bytes = 0;
  double count = 0;
  double other_bytes = blocks * double{BLCKSZ};
  for (const SegmentEntry& segment : rows.segments()) {
    raw_bytes += static_cast<double>(segment.raw_bytes);
    count += segment.rows;
    other_bytes -= static_cast<double>(segment.stored_bytes);
  }
  if (const double tail_rows = EstimateTailRows(table); tail_rows > 0 || count == 0) {
    raw_bytes += std::max(other_bytes, 0.0);
    count += std::max(tail_rows, 1.0);
  }
  const double wanted = kRowsPerTarget * default_statistics_target;
  if (wanted * raw_bytes / count <= kMaxSampleBytes) return 1;
  return static_cast<uint64_t>(raw_bytes * std::min(wanted / blocks, 1.0) / kMaxSampleBytes) + 1;
}

// ANALYZE picks among the file's blocks. Each stands for an equal slice of the table's pieces.
bool BeginAnalyzeSlice(TableScanDesc scan, BlockNumber block) {
  ScanState& state = StateOf(scan);
  Relation table = scan->rs_rd;
  if (!state.rows) {
    state.slices = std::max(RelationGetNumberOfBlocks(table), block + 1);
    state.dead_rows_per_slice = CountUnvacuumedRows(table) / state.slices;
    Snapshot snapshot = GetActiveSnapshot();
    state.rows.emplace(table, snapshot, CopyRule::For(snapshot), TableReader::Purpose::kUpkeep);
    state.sample_stride = SampleStride(*state.rows, table, state.slices);
  }
  const auto pieces = static_cast<double>(state.rows->CountPieces());
  const auto start_of = [&](double slice) {
    return std::min(pieces * slice / state.slices, pieces);
  };
  state.slice = {start_of(block), start_of(block + 1.0), 0, 0, state.dead_rows_per_slice};
  return true;
}

// Returns false at the end of the slice.
bool StepInSlice(ScanState& state) {
  ScanState::Slice& slice = state.slice;
  while (slice.row == slice.end_row) {
    if (slice.position >= slice.end) return false;
    const double piece = std::floor(slice.position);
    const auto rows = static_cast<double>(
        state.rows->LoadPiece(static_cast<size_t>(piece), BlockValues::Use::kSomeRows));
    slice.row = static_cast<size_t>((slice.position - piece) * rows);
    slice.position = std::min(slice.end, piece + 1);
    slice.end_row = static_cast<size_t>((slice.position - piece) * rows);
  }
  state.rows->MoveTo(slice.row++);
  return true;
}

bool NextAnalyzeRow(TableScanDesc scan, double* live_rows, double* dead_rows,
                    TupleTableSlot* slot) {
  ScanState& state = StateOf(scan);
  *dead_rows += std::exchange(state.slice.dead_rows, 0);
  while (StepInSlice(state)) {
    *live_rows += 1;
    if (state.rows_passed++ % state.sample_stride != 0) continue;
    state.rows->Store(slot);
    return true;
  }
  return false;
}

}  // namespace

void InstallSamplingCallbacks(TableAmRoutine& routine) {
  routine.scan_sample_next_block = kGuarded<NextSampleBlock>;
  routine.scan_sample_next_tuple = kGuarded<NextSampleRow>;
  pg::SetAnalyzeBlock<kGuarded<BeginAnalyzeSlice>>(routine);
  routine.scan_analyze_next_tuple = [](TableScanDesc scan, TransactionId, auto... rest) {
    return kGuarded<NextAnalyzeRow>(scan, rest...);
  };
}

}  // namespace columnar
