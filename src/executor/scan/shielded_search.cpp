#include "executor/scan/shielded_search.h"

#include "index/indexed_column.h"
#include "options/open_relation.h"
#include "pg/compat_shielding.h"
#include "pg/memory.h"
#include "pg/nodes.h"
#include "table/read/segment_cache.h"

namespace columnar {
namespace {

constexpr size_t kMaxShieldedSegments = 16;

// Takes the pages that are read in a scope out of EXPLAIN's and the relations' counts again.
class UncountedPages {
 public:
  explicit UncountedPages(const std::vector<Oid>& relations) : usage_(pgBufferUsage) {
    for (const Oid oid : relations) {
      const OpenRelation relation(oid, NoLock);
      for (PgStat_Counter* counter :
           pg::Call([&] { return pg::BlockCountersOf(relation.get()); })) {
        if (counter != nullptr) counters_.emplace_back(counter, *counter);
      }
    }
  }
  UncountedPages(const UncountedPages&) = delete;
  UncountedPages& operator=(const UncountedPages&) = delete;
  ~UncountedPages() {
    pgBufferUsage = usage_;
    for (const auto& [counter, value] : counters_) *counter = value;
  }

 private:
  BufferUsage usage_;
  // They stay in place until the transaction has ended.
  std::vector<std::pair<PgStat_Counter*, PgStat_Counter>> counters_;
};

}  // namespace

bool ShieldedSearch::Start(Expr* qual) {
  segments_.clear();
  predicate_.reset();
  batch_.ClearInputs();
  compiler_.Reset();
  const pg::ContextScope scope(compiler_.memory());
  index_ = IndexFilter::Create(table_, pg::Call([&] { return ListOf({qual}); }), compiler_.node());
  if (index_ == nullptr || index_->CanFailOnRows()) return false;
  read_relations_ = LockInvertedIndexes(table_, IndexState::kValid, AccessShareLock);
  read_relations_.push_back(RelationGetRelid(table_));
  compiler_.set_hides_rows(true);
  predicate_ = compiler_.Condition(qual);
  return true;
}

bool ShieldedSearch::Select(const SegmentEntry& entry, const SegmentReader& segment, uint32_t block,
                            Selection& rows) {
  const UncountedPages uncounted(read_relations_);
  if (!segments_.contains(entry.id)) {
    if (segments_.size() == kMaxShieldedSegments) segments_.clear();
    segments_.emplace(entry.id, SearchedSegment{index_->Search(entry.id, entry.rows), nullptr});
  }
  SearchedSegment& searched = segments_[entry.id];
  if (searched.search == nullptr) return false;
  searched.search->Select(segment.FirstRow(block), segment.BlockRows(block), candidates_);
  if (candidates_.IsEmpty()) rows.clear();
  KeepRows(rows, [&](uint16_t row) { return candidates_.Contains(row); });
  if (rows.empty() || searched.search->Settles(0)) return true;

  if (searched.reader == nullptr) searched.reader = OpenSegmentAfresh(table_, entry.id);
  batch_.SetBlock(*searched.reader, block);
  Assign(rows, batch_.selection());
  predicate_->Select(batch_, true, batch_.selection());
  Assign(batch_.selection(), rows);
  return true;
}

}  // namespace columnar
