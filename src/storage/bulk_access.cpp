#include "storage/bulk_access.h"

#include <algorithm>
#include <chrono>

namespace columnar {
namespace {

// As for a heap, a relation is large if it would fill a quarter of the buffers.
constexpr int kLargeRelationDivisor = 4;
constexpr int kShareOfLargeRelationDivisor = 32;
// Several times what a copy from the kernel's cache takes.
constexpr double kDiskReadSeconds = 50e-6;
// Prefetched pages come quickly too, so it goes on for a while after the last slow one.
constexpr int kPagesAfterDiskRead = 1024;

struct StatementUse {
  TimestampTz statement = 0;
  int64_t pages_brought_in = 0;
  Oid measured = InvalidOid;
  bool is_large = false;
  int prefetching_pages_left = 0;
};
StatementUse statement_use;

StatementUse& CurrentStatementUse() {
  const TimestampTz statement = GetCurrentStatementStartTimestamp();
  if (statement_use.statement != statement) statement_use = {.statement = statement};
  return statement_use;
}

bool HasHadItsShare(StatementUse& use, Relation relation) {
  if (use.pages_brought_in < NBuffers / kShareOfLargeRelationDivisor) return false;
  if (use.pages_brought_in >= NBuffers / kLargeRelationDivisor) return true;
  if (use.measured != RelationGetRelid(relation)) {
    use.measured = RelationGetRelid(relation);
    use.is_large = smgrnblocks(RelationGetSmgr(relation), MAIN_FORKNUM) >
                   static_cast<BlockNumber>(NBuffers / kLargeRelationDivisor);
  }
  return use.is_large;
}

template <BufferAccessStrategyType kType>
BufferAccessStrategy RingIfDue(StatementUse& use, Relation relation) {
  static BufferAccessStrategy ring = nullptr;
  if (!HasHadItsShare(use, relation)) return nullptr;
  if (ring == nullptr) {
    MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
    ring = GetAccessStrategy(kType);
    MemoryContextSwitchTo(caller);
  }
  return ring;
}

}  // namespace

::Buffer ReadInBulk(Relation relation, BlockNumber block) {
  // The clock is read only while pages are missing, so that cached scans do not pay for it.
  static bool was_missing = false;
  StatementUse& use = CurrentStatementUse();
  const int64_t reads_before = pgBufferUsage.shared_blks_read;
  const auto start =
      was_missing ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point::max();
  const ::Buffer buffer = ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_NORMAL,
                                             RingIfDue<BAS_BULKREAD>(use, relation));
  was_missing = pgBufferUsage.shared_blks_read != reads_before;
  use.prefetching_pages_left = std::max(use.prefetching_pages_left - 1, 0);
  if (!was_missing) return buffer;
  use.pages_brought_in += 1;
  if (std::chrono::steady_clock::now() - start > std::chrono::duration<double>(kDiskReadSeconds)) {
    use.prefetching_pages_left = kPagesAfterDiskRead;
  }
  return buffer;
}

::Buffer OverwriteInBulk(Relation relation, BlockNumber block) {
  StatementUse& use = CurrentStatementUse();
  use.pages_brought_in += 1;
  return ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_ZERO_AND_LOCK,
                            RingIfDue<BAS_BULKWRITE>(use, relation));
}

bool IsReadingFromDisk() {
  return statement_use.prefetching_pages_left > 0 && effective_io_concurrency > 0;
}

void PrefetchPages(Relation relation, PageRun run) {
  pg::Call([&] {
    for (uint32_t i = 0; i < run.pages; ++i) PrefetchBuffer(relation, MAIN_FORKNUM, run.block + i);
  });
}

}  // namespace columnar
