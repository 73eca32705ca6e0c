#include "views/read/marks.h"

#include "pg/hooks.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/definition/old_buckets.h"
#include "views/definition/program.h"
#include "views/read/stored_rows.h"

namespace columnar::views {
namespace {

// State tables, in TopTransactionContext.
List* views_ahead_of_transaction = NIL;

// Beyond this many groups, listing them costs more than it saves.
constexpr int64_t kMostListedGroups = 2000;

template <typename Visit>
void ForEachMark(const ContinuousView& view, Snapshot snapshot, LOCKMODE lock, Visit visit) {
  Relation table = table_open(view.marks, lock);
  TupleTableSlot* slot = table_slot_create(table, nullptr);
  TableScanDesc scan = table_beginscan(table, snapshot, 0, nullptr);
  while (table_scan_getnextslot(scan, ForwardScanDirection, slot)) {
    CHECK_FOR_INTERRUPTS();
    slot_getallattrs(slot);
    visit(static_cast<MarkKind>(DatumGetInt16(slot->tts_values[MarkColumn::kKind])), table, slot);
  }
  table_endscan(scan);
  ExecDropSingleTupleTableSlot(slot);
  table_close(table, NoLock);
}

TimeSpan SpanOfMark(const TupleTableSlot* mark) {
  return {DatumGetInt64(mark->tts_values[MarkColumn::kTimeFrom]),
          DatumGetInt64(mark->tts_values[MarkColumn::kTimeTo])};
}

struct KeyCollector {
  ArrayBuildState* values;
  bool has_null;
};

void CollectKeys(TupleTableSlot* mark, KeyCollector* keys, int64_t first, int64_t count) {
  for (int column = MarkColumn::kFirstKey; column < mark->tts_nvalid; ++column) {
    if (column - MarkColumn::kFirstKey < first || column - MarkColumn::kFirstKey - count >= first)
      continue;
    KeyCollector& key = keys[column - MarkColumn::kFirstKey];
    if (mark->tts_isnull[column]) {
      key.has_null = true;
    } else {
      key.values = accumArrayResult(key.values, mark->tts_values[column], false,
                                    TupleDescAttr(mark->tts_tupleDescriptor, column)->atttypid,
                                    CurrentMemoryContext);
    }
  }
}

Region::KeyValues* FinishKeys(const KeyCollector* collected, int count) {
  auto* keys = Allocate<Region::KeyValues>(count);
  for (int i = 0; i < count; ++i) {
    keys[i].has_null = collected[i].has_null;
    if (ArrayBuildState* values = collected[i].values) {
      const Oid type = get_array_type(values->element_type);
      keys[i].array =
          castNode(Const, MakeValue(type, makeArrayResult(values, CurrentMemoryContext)));
    }
  }
  return keys;
}

Expr* MakeAnyOf(List* alternatives) {
  if (alternatives == NIL) return AsExpr(makeBoolConst(false, false));
  return list_length(alternatives) == 1 ? AsExpr(linitial(alternatives))
                                        : make_orclause(alternatives);
}

Expr* MakeIsAmong(Expr* key, const Region::KeyValues& values) {
  List* alternatives = NIL;
  if (values.array != nullptr) {
    ScalarArrayOpExpr* among = makeNode(ScalarArrayOpExpr);
    among->opno = lookup_type_cache(getBaseType(TypeOf(key)), TYPECACHE_EQ_OPR)->eq_opr;
    among->opfuncid = get_opcode(among->opno);
    among->useOr = true;
    among->inputcollid = exprCollation(AsNode(key));
    among->args = ListOf({Copy(key), Copy(values.array)});
    alternatives = ListOf({among});
  }
  if (values.has_null) alternatives = lappend(alternatives, MakeNullTest(key, IS_NULL));
  return MakeAnyOf(alternatives);
}

bool WasWrittenByThisTransaction(TupleTableSlot* slot) {
  return TransactionIdIsCurrentTransactionId(
      HeapTupleHeaderGetXmin(ExecFetchSlotHeapTuple(slot, false, nullptr)->t_data));
}

LastChange LastChangeIn(const TupleTableSlot* mark) {
  const TimeSpan span = SpanOfMark(mark);
  return {static_cast<TransactionId>(span.from), static_cast<TransactionId>(span.to)};
}

// Visits the transactions that have written or deleted what cannot be computed from the tables.
template <typename Visit>
void ForEachWriterOfHistory(const ContinuousView& view, TimeSpan span, Visit visit) {
  const auto visit_writers = [&](HeapTupleHeader row) {
    visit(HeapTupleHeaderGetXmin(row));
    if ((row->t_infomask & HEAP_XMAX_INVALID) == 0) visit(HeapTupleHeaderGetUpdateXid(row));
  };
  const auto visit_mark = [&](MarkKind kind, Relation, TupleTableSlot* mark) {
    if (kind == MarkKind::kHorizon || kind == MarkKind::kHidden || kind == MarkKind::kCopied)
      visit_writers(ExecFetchSlotHeapTuple(mark, false, nullptr)->t_data);
    if (kind == MarkKind::kCopied && WasWrittenByThisTransaction(mark))
      visit(LastChangeIn(mark).unseen);
  };
  ForEachMark(view, SnapshotAny, AccessShareLock, visit_mark);
  const TimeSpan frozen = TimeSpan::Before(ReadMarks(view, SnapshotSelf).frozen);
  VisitStoredRows(view, SnapshotAny, span, StoredRows::Search::kByIndex,
                  [&](const StoredRows& stored) {
                    if (!stored.CanBeRecomputed(frozen)) visit_writers(stored.row->t_data);
                    return true;
                  });
}

[[gnu::hot]] void ForgetViewsAhead(XactEvent event) {
  if (pg::EndsTransaction(event)) views_ahead_of_transaction = NIL;
}

}  // namespace

List* KeyConditions(const ContinuousView& view, const Region& region, bool on_states) {
  List* conditions = NIL;
  if (region.keys == nullptr) return conditions;
  List* alternatives = NIL;
  for (const int key : Each<int>(view.program->mark_keys)) {
    Expr* value = AsExpr(list_nth(view.layout.keys, key));
    if (on_states) value = MakeColumnLike(view.layout.KeyColumn(key), value);
    const int index = list_length(conditions);
    conditions = lappend(conditions, MakeIsAmong(value, region.keys[index]));
    if (region.joined_keys != nullptr)
      alternatives = lappend(alternatives, MakeIsAmong(value, region.joined_keys[index]));
  }
  return alternatives == NIL
             ? conditions
             : ListOf({MakeAnyOf(lappend(alternatives, MakeConjunction(conditions)))});
}

Marks ReadMarks(const ContinuousView& view, Snapshot snapshot) {
  Marks marks;
  const int key_count = list_length(view.program->mark_keys);
  auto* keys = Allocate<KeyCollector>(key_count);
  auto* joined_keys = Allocate<KeyCollector>(key_count);
  int64_t listed = 0;
  bool has_joined = false;
  bool is_rebucketed = false;
  ForEachMark(view, snapshot, AccessShareLock, [&](MarkKind kind, Relation, TupleTableSlot* mark) {
    TimeSpan span = SpanOfMark(mark);
    switch (kind) {
      case MarkKind::kBarrier:
        ++marks.barrier_count;
        return;
      case MarkKind::kHorizon:
        marks.frozen = std::max(marks.frozen, span.to);
        [[fallthrough]];
      case MarkKind::kHidden:
        marks.horizon = std::max(marks.horizon, span.to);
        return;
      case MarkKind::kCopied:
        return;
      case MarkKind::kRestored:
        marks.is_restored = true;
        return;
      case MarkKind::kLoading:
        marks.is_loading = true;
        return;
      case MarkKind::kRebucketed:
        is_rebucketed = true;
        return;
      case MarkKind::kDeparted:
        ++marks.departure_count;
        return;
      case MarkKind::kFailure:
        if (!mark->tts_isnull[MarkColumn::kNote]) {
          marks.failure = TextDatumGetCString(mark->tts_values[MarkColumn::kNote]);
        }
        return;
      case MarkKind::kUnbuilt:
        marks.is_unbuilt = true;
        break;
      case MarkKind::kJoined:
        if (listed < kMostListedGroups) {
          CollectKeys(mark, joined_keys, span.from, 1);
          has_joined = true;
          ++listed;
        }
        span = TimeSpan::All();
        [[fallthrough]];
      case MarkKind::kWhole:
        ++marks.whole_count;
        marks.whole_is_own |= WasWrittenByThisTransaction(mark);
        break;
      case MarkKind::kGroup:
        if (listed < kMostListedGroups) {
          CollectKeys(mark, keys, 0, key_count);
          ++listed;
        }
        break;
      case MarkKind::kSpan:
        break;
    }
    ++marks.stale_count;
    marks.stale.span.Cover(span);
  });
  // Emptied by a crash, if the tables are unlogged, or created after the snapshot.
  if (!view.inserts_only && marks.barrier_count == 0) marks.is_unbuilt = true;
  marks.has_old_buckets = !is_rebucketed && MayHaveOldBuckets(view);
  marks.is_unbuilt |= marks.has_old_buckets;
  if (marks.is_unbuilt) {
    marks.stale.span = TimeSpan::All();
  } else if (key_count > 0 && listed > 0 && listed == marks.stale_count) {
    marks.stale.keys = FinishKeys(keys, key_count);
    if (has_joined) marks.stale.joined_keys = FinishKeys(joined_keys, key_count);
  }
  return marks;
}

TimeSpan FrozenSpan(const ContinuousView& view, const Marks& marks, Snapshot snapshot) {
  const TimeSpan frozen = TimeSpan::Before(marks.frozen);
  const ContinuousView* inner =
      view.sources.driver_is_view && !frozen.IsEmpty() ? InnerView(view) : nullptr;
  if (inner == nullptr || !IsBucketOfInnerTime(view, *inner)) return frozen;
  // If the inner view has let go of those times too, all that it has of them has come later.
  const TimeAxis& axis = view.program->axis;
  const int64_t inner_horizon = ReadMarks(*inner, snapshot).horizon;
  return frozen.Widened(0, axis.width + axis.slack).to < inner_horizon ? TimeSpan{} : frozen;
}

List* MarksOfKind(const ContinuousView& view, MarkKind kind) {
  List* found = NIL;
  ForEachMark(
      view, GetActiveSnapshot(), AccessShareLock,
      [&](MarkKind own, Relation, TupleTableSlot* mark) {
        if (own != kind) return;
        char* note = mark->tts_isnull[MarkColumn::kNote]
                         ? nullptr
                         : TextDatumGetCString(mark->tts_values[MarkColumn::kNote]);
        found = lappend(found, PallocCopy(StoredMark{mark->tts_tid, SpanOfMark(mark), note}));
      });
  return found;
}

MissedBarriers FindMissedBarriers(const ContinuousView& view, Snapshot snapshot) {
  MissedBarriers missed;
  if (view.inserts_only) return missed;
  ForEachMark(
      view, SnapshotSelf, AccessShareLock,
      [&](MarkKind kind, Relation table, TupleTableSlot* mark) {
        if (kind != MarkKind::kBarrier || table_tuple_satisfies_snapshot(table, mark, snapshot)) {
          return;
        }
        const bool is_removal = !SpanOfMark(mark).IsEmpty();
        missed.plain |= !is_removal;
        missed.removal |= is_removal;
        missed.removal_by_others |= is_removal && !WasWrittenByThisTransaction(mark);
      });
  return missed;
}

bool MissesBarrier(const ContinuousView& view, Snapshot snapshot) {
  const MissedBarriers missed = FindMissedBarriers(view, snapshot);
  return missed.plain || missed.removal;
}

void LastChange::Note(TransactionId writer) {
  if (TransactionIdFollows(writer, newest)) newest = writer;
  if (IsolationUsesXactSnapshot() && !TransactionIdIsCurrentTransactionId(writer) &&
      XidInMVCCSnapshot(writer, GetTransactionSnapshot())) {
    unseen = writer;
  }
}

LastChange FindLastChange(const ContinuousView& view) {
  LastChange last;
  ForEachWriterOfHistory(view, TimeSpan::All(), [&](TransactionId writer) { last.Note(writer); });
  return last;
}

bool HasMixedHistory(const ContinuousView& view, Snapshot snapshot, TimeSpan span) {
  if (!IsAheadOfTransaction(view)) return false;
  bool has_own = false;
  bool has_newer = false;
  ForEachWriterOfHistory(view, span, [&](TransactionId writer) {
    const bool is_own = TransactionIdIsCurrentTransactionId(writer);
    has_own |= is_own;
    has_newer |= !is_own && XidInMVCCSnapshot(writer, snapshot) && TransactionIdDidCommit(writer);
  });
  return has_own && has_newer;
}

bool IsOlderThanCopiedHistory(const ContinuousView& view, Snapshot snapshot) {
  bool is_older = false;
  ForEachMark(view, SnapshotSelf, AccessShareLock,
              [&](MarkKind kind, Relation table, TupleTableSlot* mark) {
                if (kind != MarkKind::kCopied) return;
                const LastChange last = LastChangeIn(mark);
                if (!table_tuple_satisfies_snapshot(table, mark, snapshot)) {
                  is_older |= !TransactionIdPrecedes(last.newest, snapshot->xmin);
                } else if (IsolationUsesXactSnapshot() && WasWrittenByThisTransaction(mark)) {
                  is_older |= XidInMVCCSnapshot(last.unseen, snapshot);
                }
              });
  return is_older;
}

void DeleteMarks(const ContinuousView& view, std::initializer_list<MarkKind> kinds) {
  ForEachMark(view, GetActiveSnapshot(), RowExclusiveLock,
              [&](MarkKind kind, Relation table, TupleTableSlot* mark) {
                if (std::find(kinds.begin(), kinds.end(), kind) != kinds.end()) {
                  DeleteStoredRow(table, &mark->tts_tid);
                }
              });
}

void DeleteMark(const ContinuousView& view, StoredMark* mark) {
  Relation table = table_open(view.marks, RowExclusiveLock);
  DeleteStoredRow(table, &mark->position);
  table_close(table, NoLock);
}

void DeleteStoredRow(Relation table, ItemPointer row) {
  TM_FailureData failure;
  if (table_tuple_delete(table, row, GetCurrentCommandId(true), GetActiveSnapshot(),
                         InvalidSnapshot, true, &failure, false) != TM_Ok) {
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("could not serialize access due to concurrent upkeep of a continuous view"));
  }
}

void PushLatestSnapshot(const ContinuousView& view) {
  CommandCounterIncrement();
  // The latest snapshot must not be a transaction's first.
  if (!FirstSnapshotSet) GetTransactionSnapshot();
  PushActiveSnapshot(GetLatestSnapshot());
  NoteAheadOfTransaction(view);
}

void NoteAheadOfTransaction(const ContinuousView& view) {
  if (!IsolationUsesXactSnapshot()) return;
  MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);
  views_ahead_of_transaction = list_append_unique_oid(views_ahead_of_transaction, view.state);
  MemoryContextSwitchTo(outer);
}

bool IsAheadOfTransaction(const ContinuousView& view) {
  return list_member_oid(views_ahead_of_transaction, view.state);
}

void InitMarks() { pg::OnTransaction(pg::Phase::kViews, ForgetViewsAhead); }

}  // namespace columnar::views
