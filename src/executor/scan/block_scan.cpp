#include "executor/scan/block_scan.h"

#include <algorithm>

#include "executor/expression_shapes.h"
#include "pg/compat_executor.h"
#include "pg/memory.h"
#include "pg/scan_meter.h"

namespace columnar {
namespace {

// Bounds the metadata and index searches that an ordered scan holds as it moves between segments.
constexpr size_t kMaxOpenSegments = 16;

// Neighbouring blocks share pages and parts of an index, so one process takes a few in a row.
uint32_t BlocksPerClaim(uint64_t blocks) { return std::clamp<uint64_t>(blocks / 64, 1, 8); }

}  // namespace

Bitmapset* AttributesUsedBy(const ScanPlan& plan, const Plan* node, TupleDesc table) {
  Bitmapset* used = nullptr;
  for (List* expressions : {node->targetlist, plan.quals, plan.sort_keys, plan.group_keys}) {
    used = bms_join(used, AttributesIn(expressions, table));
  }
  return used;
}

std::optional<Zone> SegmentZones::ZoneOf(InputId input) {
  const AttrNumber attribute = batch_.AttributeOf(input);
  if (attribute == InvalidAttrNumber || attribute != entry_.time_column ||
      entry_.Has(SegmentEntry::kHasTimelessRows)) {
    return std::nullopt;
  }
  const bool is_date = TupleDescAttr(RelationGetDescr(table_), attribute - 1)->atttypid == DATEOID;
  const int64_t unit = is_date ? USECS_PER_DAY : 1;
  Zone zone;
  zone.has_values = zone.values.has_bounds = true;
  zone.values.min_integer = entry_.min_time / unit;
  zone.values.max_integer = entry_.max_time / unit;
  return zone;
}

BlockScan::BlockScan(PlanState* node, Relation table, const ScanPlan& plan, ScanCounters& counters)
    : node_(node),
      table_(table),
      plan_(plan),
      counters_(counters),
      reader_(table, node->state->es_snapshot),
      first_blocks_{0},
      used_columns_(RelationGetDescr(table)->natts),
      batch_(table, counters),
      compiler_(node, batch_),
      reported_bytes_(counters[ScanCounters::kBytesRead]) {
  for (const SegmentEntry& entry : segments()) first_blocks_.push_back(blocks() + entry.blocks);
  const Bitmapset* used =
      pg::Call([&] { return AttributesUsedBy(plan, node->plan, RelationGetDescr(table)); });
  for (int attribute = 0; (attribute = bms_next_member(used, attribute)) > 0;) {
    used_columns_[attribute - 1] = true;
  }
}

void BlockScan::AddHint(PredicatePtr hint) {
  Qual& qual = quals_.emplace_back();
  qual.predicate = std::move(hint);
}

void BlockScan::Start(SharedScan* shared) {
  shared_ = shared;
  own_tail_cursor_ = 0;
  next_ = {};
  next_.segment = 0;
  claimed_until_ = 0;
  is_helping_ = false;
  Recompile();
  if (shared == nullptr || shared->ClaimStart()) {
    for (const SegmentEntry& entry : segments()) counters_[ScanCounters::kConsidered] += entry.rows;
  }
  pg::Call([&] { pgstat_count_heap_scan(table_); });
}

void BlockScan::Recompile() {
  for (auto& [number, segment] : open_segments_) {
    segment.search.reset();
    segment.was_searched = false;
  }
  index_.reset();
  quals_.clear();
  batch_.ClearInputs();
  compiler_.Reset();
  CompileQuals();
}

void BlockScan::CompileQuals() {
  const pg::ContextScope scope(compiler_.memory());
  List* for_index = NIL;
  for (int place = 0; place < list_length(plan_.quals); ++place) {
    Expr* clause = ExprAt(plan_.quals, place);
    Qual& qual = quals_.emplace_back();
    qual.place = place;
    qual.runs_on_batches = place < plan_.batch_quals;
    if (list_member_int(plan_.unjudged_qual_places, place)) continue;
    if (!qual.runs_on_batches && !pg::Call([&] { return CanRunOnBatches(clause); })) continue;
    const bool sees_hidden_rows = list_member_int(plan_.trusted_qual_places, place);
    compiler_.set_hides_rows(!sees_hidden_rows);
    qual.predicate = compiler_.Condition(clause);
    if (!sees_hidden_rows) {
      if (!qual.runs_on_batches || HowIndexesAnswer(table_, clause) == IndexAnswer::kNone) continue;
      ShieldedSearch& search = shielded_.try_emplace(place, node_, table_).first->second;
      if (search.Start(clause)) qual.shielded = &search;
      continue;
    }
    qual.may_go_first = pg::Call([&] { return IsPlainComparison(clause); });
    qual.place_for_index = list_length(for_index);
    for_index = pg::Call([&] { return lappend(for_index, clause); });
  }
  compiler_.set_hides_rows(plan_.hides_rows);
  // PostgreSQL rates LIKE on a log line as cheap as a comparison of codes.
  std::stable_partition(quals_.begin(), quals_.end(),
                        [](const Qual& qual) { return qual.may_go_first; });
  quals_until_shielded_ =
      quals_.rend() - std::find_if(quals_.rbegin(), quals_.rend(),
                                   [](const Qual& qual) { return qual.shielded != nullptr; });
  if (for_index == NIL || segments().empty()) return;
  index_ = IndexFilter::Create(table_, for_index, node_);
}

// Opening a segment costs each process the same, so it keeps to segments that no other has begun
// for as long as there are any.
std::optional<BlockPlace> BlockScan::ClaimNext() {
  std::optional<BlockPlace> block = ClaimInSegments();
  if (!block && shared_ != nullptr && !std::exchange(is_helping_, true)) {
    next_.segment = 0;
    block = ClaimInSegments();
  }
  return block ? block : ClaimTail();
}

std::optional<BlockPlace> BlockScan::ClaimInSegments() {
  for (; next_.segment < segments().size(); ++next_.segment, next_.block = claimed_until_ = 0) {
    if (next_.block == 0 && SkipSegment(next_.segment)) continue;
    while (next_.block < segments()[next_.segment].blocks) {
      if (next_.block < claimed_until_) return BlockPlace{next_.segment, next_.block++, {}};
      claimed_until_ = next_.block + BlocksPerClaim(blocks());
      if (Claim(next_.segment, next_.block)) continue;
      if (next_.block == 0 && !is_helping_) break;
      next_.block = claimed_until_;
    }
  }
  return std::nullopt;
}

bool BlockScan::SkipSegment(uint32_t segment) {
  SegmentZones zones = ZonesOf(segment);
  const bool skip = std::ranges::any_of(quals_, [&](const Qual& qual) {
    return qual.predicate && !qual.predicate->Judge(zones).may_be_true;
  });
  // Alone, a process can count the segment whole. In company another, which has not yet evaluated
  // a deferred constant, may be claiming its blocks.
  if (!skip || shared_ == nullptr) {
    if (skip) counters_[ScanCounters::kSkippedByZoneMap] += segments()[segment].rows;
    return skip;
  }
  if (compiler_.has_deferred_conditions()) return false;
  if (Claim(segment, 0)) counters_[ScanCounters::kSkippedByZoneMap] += segments()[segment].rows;
  return true;
}

bool BlockScan::Claim(uint32_t segment, uint32_t block) {
  return shared_ == nullptr || shared_->ClaimBlock(first_blocks_[segment] + block);
}

std::optional<BlockPlace> BlockScan::ClaimTail() {
  std::atomic<uint64_t>& cursor = shared_ == nullptr ? own_tail_cursor_ : shared_->tail_cursor();
  uint64_t begin = cursor;
  while (const std::optional<IdRange> range = reader_.TailRangeFrom(begin)) {
    if (cursor.compare_exchange_strong(begin, range->end)) {
      return BlockPlace{BlockPlace::kTail, 0, *range};
    }
  }
  return std::nullopt;
}

BlockScan::OpenSegment& BlockScan::Open(uint32_t segment) {
  if (const auto found = open_segments_.find(segment); found != open_segments_.end()) {
    return found->second;
  }
  if (open_segments_.size() == kMaxOpenSegments) open_segments_.clear();
  const SegmentEntry& entry = segments()[segment];
  OpenSegment opened{reader_.Open(entry), reader_.DeletedIn(entry), false, nullptr};
  if (opened.reader->blocks() != entry.blocks || opened.reader->rows() != entry.rows) {
    throw Error(sqlstate::kDataCorrupted,
                Format("a segment of table \"%s\" does not match its directory entry",
                       RelationGetRelationName(table_)));
  }
  return open_segments_[segment] = std::move(opened);
}

void BlockScan::MoveTo(const BlockPlace& place) {
  pg::CheckForInterrupts();
  Report();
  place_ = place;
  if (place.segment == BlockPlace::kTail) {
    segment_ = nullptr;
    deleted_in_tail_ = reader_.ReadTail(place.tail_ids, used_columns_, tail_);
    counters_[ScanCounters::kBytesRead] += tail_.MemoryBytes();
    batch_.SetTail(tail_);
  } else {
    segment_ = &Open(place.segment);
    batch_.SetBlock(*segment_->reader, place.block);
  }
}

int64_t BlockScan::ArrivalOfBlock() const {
  // Segments are listed by their first row id, and the tail's rows are mostly the youngest.
  if (segment_ == nullptr) return (int64_t{1} << 62) + place_.tail_ids.begin;
  return int64_t{place_.segment} * kMaxSegmentRows + segment_->reader->FirstRow(place_.block);
}

bool BlockScan::Filter() {
  if (!Preselect()) return false;
  RunQuals(quals_.size());
  return !batch_.selection().empty();
}

void BlockScan::HandOver(SelectedBlock& block) {
  block.segment = segment_ != nullptr ? segment_->reader : nullptr;
  block.number = place_.block;
  if (segment_ == nullptr) std::swap(block.tail, tail_);
  block.selection.swap(batch_.selection());
  block.deleted.swap(batch_.deleted());
  block.open_quals.clear();
  for (const Qual& qual : quals_) {
    if (qual.runs_on_batches && !qual.is_proven) block.open_quals.push_back(qual.place);
  }
}

bool BlockScan::Preselect() {
  if (segment_ == nullptr) {
    counters_[ScanCounters::kConsidered] += batch_.rows() + deleted_in_tail_;
    counters_[ScanCounters::kDeleted] += deleted_in_tail_;
    for (Qual& qual : quals_) qual.is_proven = false;
    SelectAll(batch_.rows(), batch_.selection());
  } else if (!SelectInSegment()) {
    return false;
  }
  unreported_rows_ += batch_.selection().size();
  // Only this thread can read an index.
  if (segment_ != nullptr && quals_until_shielded_ > 0) RunQuals(quals_until_shielded_);
  return !batch_.selection().empty();
}

bool BlockScan::SelectInSegment() {
  const uint32_t rows = batch_.rows();
  if (!PassesZoneMaps()) {
    counters_[ScanCounters::kSkippedByZoneMap] += rows;
    return false;
  }
  if (!PassesBloomFilters()) {
    counters_[ScanCounters::kSkippedByBloomFilter] += rows;
    return false;
  }
  Selection& selection = batch_.selection();
  const uint32_t first_row = segment_->reader->FirstRow(place_.block);
  const DeletedRows* deleted = segment_->deleted.get();
  uint32_t candidates = rows;
  if (SelectByIndex(first_row)) {
    candidates = selection.size();
    if (deleted != nullptr) {
      KeepRows(selection, [&](uint16_t row) { return !deleted->Contains(first_row + row); });
    }
  } else if (deleted != nullptr) {
    SelectBits(deleted->bits.data(), first_row, rows, batch_.deleted());
    SelectAllBut(batch_.deleted(), rows, selection);
  } else {
    SelectAll(rows, selection);
  }
  counters_[ScanCounters::kSkippedByIndex] += rows - candidates;
  counters_[ScanCounters::kDeleted] += candidates - selection.size();
  return true;
}

bool BlockScan::PassesZoneMaps() {
  batch_.UseBloomFilters(false);
  for (Qual& qual : quals_) {
    if (!qual.predicate) continue;
    const Outcomes outcomes = qual.predicate->Judge(batch_);
    qual.wants_bloom_filter = batch_.TakeBloomFilterWasWanted();
    qual.is_proven = outcomes.IsAlwaysTrue();
    if (!outcomes.may_be_true) return false;
  }
  return true;
}

bool BlockScan::PassesBloomFilters() {
  batch_.UseBloomFilters(true);
  const bool passes = std::ranges::all_of(quals_, [&](const Qual& qual) {
    return !qual.wants_bloom_filter || qual.predicate->Judge(batch_).may_be_true;
  });
  batch_.TakeBloomFilterWasWanted();
  return passes;
}

bool BlockScan::SelectByIndex(uint32_t first_row) {
  if (!index_) return false;
  const uint64_t bytes_before = index_->bytes_read();
  if (!std::exchange(segment_->was_searched, true)) {
    const SegmentEntry& entry = segments()[place_.segment];
    segment_->search = index_->Search(entry.id, entry.rows);
  }
  if (!segment_->search) return false;
  segment_->search->Select(first_row, batch_.rows(), candidates_);
  if (candidates_.IsFull()) {
    SelectAll(batch_.rows(), batch_.selection());
  } else {
    SelectBits(candidates_.words().data(), 0, batch_.rows(), batch_.selection());
  }
  for (Qual& qual : quals_) {
    qual.is_proven |= qual.place_for_index >= 0 && segment_->search->Settles(qual.place_for_index);
  }
  counters_[ScanCounters::kBytesRead] += index_->bytes_read() - bytes_before;
  counters_.used_index = true;
  return true;
}

void BlockScan::RunQuals(size_t end) {
  Selection& selection = batch_.selection();
  const size_t before = selection.size();
  for (Qual& qual : std::span(quals_).first(end)) {
    if (selection.empty()) break;
    if (!qual.runs_on_batches || std::exchange(qual.is_proven, true)) continue;
    if (qual.shielded != nullptr && segment_ != nullptr &&
        qual.shielded->Select(segments()[place_.segment], *segment_->reader, place_.block,
                              selection)) {
      counters_.used_index = true;
    } else {
      qual.predicate->Select(batch_, true, selection);
    }
  }
  counters_[ScanCounters::kFiltered] += before - selection.size();
  InstrCountFiltered1(node_, before - selection.size());
}

void BlockScan::Report() {
  const uint64_t bytes = counters_[ScanCounters::kBytesRead] - reported_bytes_;
  const uint64_t rows = std::exchange(unreported_rows_, 0);
  if (bytes == 0 && rows == 0) return;
  reported_bytes_ += bytes;
  pg::Call([&] { CountRowsScanned(table_, rows); });
  pg::MeterScan(rows, bytes);
}

}  // namespace columnar
