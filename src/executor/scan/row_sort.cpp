#include "executor/scan/row_sort.h"

#include <algorithm>
#include <utility>

#include "executor/expression_shapes.h"
#include "pg/memory.h"

namespace columnar {

RowSort::RowSort(BlockScan& scan, const ScanPlan& plan, RowOutput& output, bool latest_first)
    : scan_(scan), plan_(plan), output_(output), arrival_sign_(latest_first ? -1 : 1) {
  const pg::ContextScope scope(scan.compiler().memory());
  for (int place = 0; place < list_length(plan.sort_keys); ++place) {
    Expr* key = ExprAt(plan.sort_keys, place);
    keys_.push_back({scan.compiler().BranchValue(key), DatumReader(ColumnTypeOf(key))});
  }
  List* stored = output.StoredExpressions();
  pg::Call([&] {
    List* arrival = lappend(NIL, makeNullConst(INT8OID, -1, InvalidOid));
    TupleDesc layout =
        ExecTypeFromExprList(list_concat(list_concat_copy(plan.sort_keys, arrival), stored));
    unsorted_ = MakeTupleTableSlot(layout, &TTSOpsVirtual);
    sorted_ = MakeTupleTableSlot(layout, &TTSOpsMinimalTuple);
  });
}

void RowSort::Open(bool may_go_back, int bound) {
  Close();
  const pg::ContextScope scope(scan_.compiler().memory());
  const int count = static_cast<int>(first_stored());
  Buffer<AttrNumber> attributes(count);
  Buffer<Oid> operators(count, Int8LessOperator);
  Buffer<Oid> collations(count, InvalidOid);
  Buffer<bool> nulls_first(count, false);
  for (int place = 0; place < count; ++place) {
    attributes[place] = static_cast<AttrNumber>(place + 1);
    if (place == count - 1) break;
    const SortGroupClause* clause = list_nth_node(SortGroupClause, plan_.sort_clauses, place);
    operators[place] = clause->sortop;
    collations[place] = exprCollation(AsNode(ExprAt(plan_.sort_keys, place)));
    nulls_first[place] = clause->nulls_first;
  }
  const int options = may_go_back ? TUPLESORT_RANDOMACCESS
                      : bound > 0 ? TUPLESORT_ALLOWBOUNDED
                                  : TUPLESORT_NONE;
  pg::Call([&] {
    sort_ = tuplesort_begin_heap(unsorted_->tts_tupleDescriptor, count, attributes.data(),
                                 operators.data(), collations.data(), nulls_first.data(), work_mem,
                                 nullptr, options);
    if (options == TUPLESORT_ALLOWBOUNDED) tuplesort_set_bound(sort_, bound);
  });
}

void RowSort::Close() {
  if (sort_ == nullptr) return;
  pg::Call([&] {
    ExecClearTuple(sorted_);
    tuplesort_end(std::exchange(sort_, nullptr));
  });
}

void RowSort::Add(bool with_output) {
  BlockBatch& batch = scan_.batch();
  for (Key& key : keys_) key.reader.Bind(key.value->Evaluate(batch, batch.selection()));
  if (with_output) output_.Prepare(batch);
  const int64_t first_arrival = scan_.ArrivalOfBlock();
  Datum* values = unsorted_->tts_values;
  bool* nulls = unsorted_->tts_isnull;
  std::fill(nulls + first_stored(), nulls + unsorted_->tts_tupleDescriptor->natts, true);
  pg::Call([&] {
    for (const uint16_t row : batch.selection()) {
      ExecClearTuple(unsorted_);
      for (size_t i = 0; i < keys_.size(); ++i) values[i] = keys_[i].reader.Read(row, &nulls[i]);
      values[keys_.size()] = Int64GetDatum(arrival_sign_ * (first_arrival + row));
      nulls[keys_.size()] = false;
      if (with_output) {
        output_.Store(row);
        output_.Save(values + first_stored(), nulls + first_stored());
      }
      tuplesort_puttupleslot(sort_, ExecStoreVirtualTuple(unsorted_));
    }
  });
}

void RowSort::Sort() {
  pg::Call([&] { tuplesort_performsort(sort_); });
}

bool RowSort::Fetch(bool forward) {
  return pg::Call([&] {
    if (!tuplesort_gettupleslot(sort_, forward, false, sorted_, nullptr)) return false;
    slot_getallattrs(sorted_);
    return true;
  });
}

int64_t RowSort::FetchedArrival() const {
  return arrival_sign_ * DatumGetInt64(sorted_->tts_values[keys_.size()]);
}

void RowSort::RestoreFetched() {
  output_.Restore(sorted_->tts_values + first_stored(), sorted_->tts_isnull + first_stored());
}

}  // namespace columnar
