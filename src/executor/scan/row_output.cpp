#include "executor/scan/row_output.h"

#include <algorithm>

#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "pg/starting_user.h"

extern "C" {
#include <tcop/pquery.h>
}

namespace columnar {
namespace {

// WHERE CURRENT OF takes the TID from the scan slot of a named cursor.
bool IsInNamedCursor() { return ActivePortal != nullptr && ActivePortal->name[0] != '\0'; }

}  // namespace

RowOutput::RowOutput(ScanState* node, const ScanPlan& plan)
    : context_(node->ps.ps_ExprContext),
      scan_slot_(node->ss_ScanTupleSlot),
      projection_(node->ps.ps_ProjInfo),
      scan_slot_is_result_(projection_ == nullptr) {
  TupleDesc table = scan_slot_->tts_tupleDescriptor;
  const Index table_index = reinterpret_cast<const Scan*>(node->ps.plan)->scanrelid;
  PartExtractor extractor{.varno = INNER_VAR, .takes_key_tests = !plan.hides_rows};
  List* columns = NIL;
  pg::Call([&] {
    List* quals = list_copy_tail(plan.quals, plan.batch_quals);
    quals = reinterpret_cast<List*>(extractor.Extract(AsNode(quals)));
    // Between a cursor's fetches, the time zone can change.
    extractor.takes_buckets = quals == NIL && !IsInNamedCursor();
    auto* targets = reinterpret_cast<List*>(extractor.Extract(AsNode(node->ps.plan->targetlist)));
    const Oid user = pg::StartingUserOf(node->ps.state);
    row_quals_ = pg::AsUser(user, [&] { return ExecInitQual(quals, &node->ps); });
    if (extractor.parts != NIL) {
      context_->ecxt_innertuple = ExecStoreVirtualTuple(ExecInitExtraTupleSlot(
          node->ps.state, ExecTypeFromExprList(extractor.parts), &TTSOpsVirtual));
      projection_ = pg::AsUser(user, [&] {
        return ExecBuildProjectionInfo(targets, context_, node->ps.ps_ResultTupleSlot, &node->ps,
                                       table);
      });
    }
    Bitmapset* used = nullptr;
    pull_varattnos(AsNode(list_concat_copy(targets, quals)), table_index, &used);
    const auto uses = [&](int attribute) {
      return bms_is_member(attribute - FirstLowInvalidHeapAttributeNumber, used);
    };
    needs_tid_ =
        uses(SelfItemPointerAttributeNumber) || (plan.mode == ScanMode::kRows && IsInNamedCursor());
    for (int i = 0; i < table->natts; ++i) {
      const FormData_pg_attribute* attribute = TupleDescAttr(table, i);
      if (attribute->attisdropped || (!uses(i + 1) && !uses(InvalidAttrNumber))) continue;
      columns = lappend(
          columns, makeVar(static_cast<int>(table_index), attribute->attnum, attribute->atttypid,
                           attribute->atttypmod, attribute->attcollation, 0));
    }
  });
  for (int place = 0; place < list_length(columns); ++place) {
    AddField(ExprAt(columns, place), scan_slot_, list_nth_node(Var, columns, place)->varattno - 1);
  }
  for (int place = 0; place < list_length(extractor.parts); ++place) {
    AddField(ExprAt(extractor.parts, place), context_->ecxt_innertuple, place);
  }
  std::fill_n(scan_slot_->tts_isnull, table->natts, true);
  context_->ecxt_scantuple = scan_slot_;
}

void RowOutput::AddField(Expr* expression, TupleTableSlot* slot, int place) {
  fields_.push_back({expression, &slot->tts_values[place], &slot->tts_isnull[place],
                     DatumReader(ColumnTypeOf(expression)), nullptr});
}

void RowOutput::Compile(Compiler& compiler) {
  for (Field& field : fields_) field.compiled = compiler.Value(field.expression);
}

void RowOutput::Prepare(BlockBatch& batch) {
  for (Field& field : fields_)
    field.reader.Bind(field.compiled->Evaluate(batch, batch.selection()));
  if (needs_tid_) row_ids_ = batch.RowIds().data();
}

List* RowOutput::StoredExpressions() const {
  return pg::Call([&] {
    List* expressions = NIL;
    for (const Field& field : fields_) expressions = lappend(expressions, field.expression);
    return needs_tid_ ? lappend(expressions, makeNullConst(TIDOID, -1, InvalidOid)) : expressions;
  });
}

void RowOutput::Save(Datum* values, bool* nulls) const {
  for (const Field& field : fields_) {
    *values++ = *field.value;
    *nulls++ = *field.is_null;
  }
  if (!needs_tid_) return;
  *values = PointerGetDatum(&scan_slot_->tts_tid);
  *nulls = false;
}

void RowOutput::Restore(const Datum* values, const bool* nulls) {
  for (Field& field : fields_) {
    *field.value = *values++;
    *field.is_null = *nulls++;
  }
  if (needs_tid_) scan_slot_->tts_tid = *reinterpret_cast<ItemPointer>(DatumGetPointer(*values));
}

// The parent had the slot copy the previous row. Clearing it leaves the new values in place.
void RowOutput::ReleaseMaterialized() {
  const ItemPointerData tid = scan_slot_->tts_tid;
  ExecStoreVirtualTuple(ExecClearTuple(scan_slot_));
  scan_slot_->tts_tid = tid;
}

}  // namespace columnar
