#pragma once

// Headers and version differences that bulk loads need. None of this is guarded.

#include "pg/postgres.h"

// clang-format off
extern "C" {
#include <commands/copyfrom_internal.h>
#include <executor/nodeModifyTable.h>
#include <utils/portal.h>

// From libpq/libpq.h, which would need the headers of Kerberos and OpenSSL.
extern PGDLLIMPORT WaitEventSet* FeBeWaitSet;
void pq_startmsgread();
int pq_getbyte();
int pq_getmessage(StringInfo message, int most_bytes);
#if PG_VERSION_NUM >= 170000
ssize_t pq_buffer_remaining_data();
#else
bool pq_buffer_has_data();
#endif
}
// clang-format on

namespace columnar::pg {

// Of an expression or a query, with its subqueries.
inline bool WalkChildren(Node* node, bool (*walker)(Node*, void*), void* context) {
#if PG_VERSION_NUM >= 160000
  const auto callback = walker;
#else
  const auto callback = reinterpret_cast<bool (*)()>(reinterpret_cast<void (*)()>(walker));
#endif
  return IsA(node, Query) ? query_tree_walker(castNode(Query, node), callback, context, 0)
                          : expression_tree_walker(node, callback, context);
}

inline void InsertIndexEntries(ResultRelInfo* target, TupleTableSlot* row, EState* state) {
#if PG_VERSION_NUM >= 160000
  ExecInsertIndexTuples(target, row, state, false, false, nullptr, NIL, false);
#else
  ExecInsertIndexTuples(target, row, state, false, false, nullptr, NIL);
#endif
}

// The table that a COPY writes to, as the only relation of `state`.
inline ResultRelInfo* OpenCopyTarget(const CopyFromStateData& copy, EState* state) {
#if PG_VERSION_NUM >= 180000
  ExecInitRangeTable(state, copy.range_table, copy.rteperminfos, bms_make_singleton(1));
#elif PG_VERSION_NUM >= 160000
  ExecInitRangeTable(state, copy.range_table, copy.rteperminfos);
#else
  ExecInitRangeTable(state, copy.range_table);
#endif
  ResultRelInfo* target = makeNode(ResultRelInfo);
  ExecInitResultRelation(state, target, 1);
  return target;
}

// Of the i-th column that the input leaves out and that has one.
inline ExprState* DefaultOf(const CopyFromStateData& copy, int i) {
  return copy.defexprs[PG_VERSION_NUM >= 160000 ? copy.defmap[i] : i];
}

inline SubTransactionId NewFileSubtransaction(Relation table) {
#if PG_VERSION_NUM >= 160000
  return table->rd_newRelfilelocatorSubid;
#else
  return table->rd_newRelfilenodeSubid;
#endif
}

// Of a DestIntoRel that has been started.
inline Relation TableBeingCreatedBy(DestReceiver* destination) {
  // The start of DR_intorel, which is private to createas.c.
  struct Receiver {
    DestReceiver base;
    IntoClause* clause;
    Relation table;
  };
  return reinterpret_cast<Receiver*>(destination)->table;
}

// DEFAULT and ON_ERROR.
inline bool HasLaterCopyOptions([[maybe_unused]] const CopyFormatOptions& options) {
#if PG_VERSION_NUM >= 170000
  if (options.on_error != COPY_ON_ERROR_STOP) return true;
#endif
#if PG_VERSION_NUM >= 160000
  if (options.default_print != nullptr) return true;
#endif
  return false;
}

inline bool HasBufferedClientInput() {
#if PG_VERSION_NUM >= 170000
  return pq_buffer_remaining_data() > 0;
#else
  return pq_buffer_has_data();
#endif
}

// Whether the client's socket has something to read within that time.
inline bool AwaitClientInput(int milliseconds) {
  constexpr int kSocketPosition = 0;
  ModifyWaitEvent(FeBeWaitSet, kSocketPosition, WL_SOCKET_READABLE, nullptr);
  WaitEvent event;
  while (WaitEventSetWait(FeBeWaitSet, milliseconds, &event, 1, WAIT_EVENT_CLIENT_READ) > 0) {
    if ((event.events & WL_LATCH_SET) == 0) return true;
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
  }
  return false;
}

}  // namespace columnar::pg
