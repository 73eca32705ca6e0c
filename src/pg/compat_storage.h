#pragma once

// Differences between versions in files and WAL. None of this is guarded.

#include "pg/postgres.h"

extern "C" {
#include <access/nbtxlog.h>
#include <common/pg_prng.h>
}

namespace columnar::pg {

#if PG_VERSION_NUM >= 160000
using FileLocator = RelFileLocator;
inline const FileLocator& LocatorOf(Relation relation) { return relation->rd_locator; }
inline Oid FileNumberOf(Relation relation) { return relation->rd_locator.relNumber; }
#else
using FileLocator = RelFileNode;
inline const FileLocator& LocatorOf(Relation relation) { return relation->rd_node; }
inline Oid FileNumberOf(Relation relation) { return relation->rd_node.relNode; }
#endif

// The full form of an xid that has not been frozen away.
inline FullTransactionId WidenXid(TransactionId xid) {
  const FullTransactionId next = ReadNextFullTransactionId();
  const auto age = static_cast<int32_t>(XidFromFullTransactionId(next) - xid);
  return FullTransactionIdFromU64(U64FromFullTransactionId(next) - age);
}

inline void ExtendWithZeroes(Relation relation, BlockNumber from, BlockNumber to) {
#if PG_VERSION_NUM >= 160000
  smgrzeroextend(RelationGetSmgr(relation), MAIN_FORKNUM, from, static_cast<int>(to - from), false);
#else
  PGAlignedBlock zeroes = {};
  for (BlockNumber block = from; block < to; ++block) {
    smgrextend(RelationGetSmgr(relation), MAIN_FORKNUM, block, zeroes.data, false);
  }
#endif
}

inline void LogBtreePageReuse(Relation relation, FullTransactionId newest_removed) {
  xl_btree_reuse_page record = {};
#if PG_VERSION_NUM >= 160000
  record.locator = LocatorOf(relation);
  record.snapshotConflictHorizon = newest_removed;
#else
  record.node = LocatorOf(relation);
  record.latestRemovedFullXid = newest_removed;
#endif
  XLogBeginInsert();
  XLogRegisterData(reinterpret_cast<char*>(&record), SizeOfBtreeReusePage);
  XLogInsert(RM_BTREE_ID, XLOG_BTREE_REUSE_PAGE);
}

}  // namespace columnar::pg
