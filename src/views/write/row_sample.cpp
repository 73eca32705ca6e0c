#include "views/write/row_sample.h"

#include <algorithm>

#include "pg/nodes.h"

namespace columnar::views {
namespace {

// Enough that a billion other rows match none by chance.
constexpr uint64_t kSampleHashMask = (uint64_t{1} << 48) - 1;

// Columns go by their place in the driver, as a copy may order them otherwise. The seed is 0 for
// one that the view's owner, who can read the marks, may not read.
uint64_t* SeedsOfColumns(const ContinuousView& view, TupleDesc type) {
  const Oid driver = view.sources.driver;
  const bool reads_all = pg_class_aclcheck(driver, view.owner, ACL_SELECT) == ACLCHECK_OK;
  auto* seeds = Allocate<uint64_t>(type->natts);
  for (int i = 0; i < type->natts; ++i) {
    if (TupleDescAttr(type, i)->attisdropped) continue;
    const AttrNumber column = get_attnum(driver, NameStr(TupleDescAttr(type, i)->attname));
    if (reads_all || pg_attribute_aclcheck(driver, column, view.owner, ACL_SELECT) == ACLCHECK_OK)
      seeds[i] = hash_bytes_uint32_extended(column, 0) | 1;
  }
  return seeds;
}

uint64_t HashOfWholeRow(TupleTableSlot* row, const uint64_t* seeds) {
  slot_getallattrs(row);
  uint64_t hash = 0;
  for (int i = 0; i < row->tts_nvalid; ++i) {
    if (seeds[i] == 0 || row->tts_isnull[i]) continue;
    const auto* column = TupleDescAttr(row->tts_tupleDescriptor, i);
    hash += hash_bytes_uint32_extended(
        datum_image_hash(row->tts_values[i], column->attbyval, column->attlen), seeds[i]);
  }
  return hash & kSampleHashMask;
}

// Returns whether those at the start were all rows.
template <typename Visit>
bool HashRowsAtEnds(const ContinuousView& view, Oid partition, int64_t count, Visit visit) {
  Relation table = table_open(partition, AccessShareLock);
  const uint64_t* seeds = SeedsOfColumns(view, RelationGetDescr(table));
  TupleTableSlot* row = table_slot_create(table, nullptr);
  bool is_complete = false;
  for (const ScanDirection direction : {ForwardScanDirection, BackwardScanDirection}) {
    if (is_complete) break;
    TableScanDesc scan =
        table_beginscan_strat(table, GetActiveSnapshot(), 0, nullptr, true, /*allow_sync=*/false);
    for (int64_t seen = 0; seen < count && !is_complete; ++seen) {
      CHECK_FOR_INTERRUPTS();
      is_complete = !table_scan_getnextslot(scan, direction, row);
      if (!is_complete) visit(HashOfWholeRow(row, seeds));
    }
    ExecClearTuple(row);
    table_endscan(scan);
  }
  ExecDropSingleTupleTableSlot(row);
  table_close(table, NoLock);
  return is_complete;
}

}  // namespace

RowSample RowSample::Of(const ContinuousView& view, Oid partition) {
  RowSample sample;
  HashRowsAtEnds(view, partition, kMostRows / 2, [&](uint64_t hash) {
    if (std::count(sample.hashes.begin(), sample.hashes.begin() + sample.count, hash) == 0)
      sample.hashes[sample.count++] = hash;
  });
  return sample;
}

RowSample::Sighting RowSample::LookFor(std::span<const RowSample> samples,
                                       const ContinuousView& view, Oid partition,
                                       int64_t rows_at_each_end) {
  struct Sought {
    uint64_t hash;
    uint32_t* found;
    uint32_t bit;
  };
  auto* found = Allocate<uint32_t>(samples.size());
  auto* const begin = Allocate<Sought>(samples.size() * kMostRows);
  Sought* end = begin;
  for (size_t place = 0; place < samples.size(); ++place) {
    for (int i = 0; i < samples[place].count; ++i)
      *end++ = {samples[place].hashes[i], &found[place], uint32_t{1} << i};
  }
  std::ranges::sort(begin, end, {}, &Sought::hash);
  const bool is_complete = HashRowsAtEnds(view, partition, rows_at_each_end, [&](uint64_t hash) {
    for (const Sought* sought = std::ranges::lower_bound(begin, end, hash, {}, &Sought::hash);
         sought != end && sought->hash == hash; ++sought) {
      *sought->found |= sought->bit;
    }
  });
  pfree(begin);
  return {found, is_complete};
}

char* RowSample::Encode() const {
  StringInfoData text;
  initStringInfo(&text);
  for (int i = 0; i < count; ++i)
    appendStringInfo(&text, ",%llx", static_cast<unsigned long long>(hashes[i]));
  return text.data;
}

RowSample RowSample::Decode(char** text) {
  RowSample sample;
  while (**text == ',' && sample.count < kMostRows)
    sample.hashes[sample.count++] = strtoull(*text + 1, text, 16);
  return sample;
}

}  // namespace columnar::views
