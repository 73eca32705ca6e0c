#pragma once

#include <vector>

#include "executor/datum_reader.h"
#include "executor/scan/block_scan.h"

namespace columnar {

// Turns rows of a batch into the node's result. The columns that the target list and the row-by-row
// quals name go to the scan slot; their jsonb keys and buckets go to a second slot.
class RowOutput {
 public:
  RowOutput(ScanState* node, const ScanPlan& plan);

  // At the start of each pass.
  void Compile(Compiler& compiler);
  void FreeCompiled() {
    for (Field& field : fields_) field.compiled.reset();
  }

  // Reads the batch's selected rows; Store then takes any of them.
  void Prepare(BlockBatch& batch);
  void Store(uint32_t row) {
    for (Field& field : fields_) *field.value = field.reader.Read(row, field.is_null);
    if (row_ids_ != nullptr) scan_slot_->tts_tid = TidOf(row_ids_[row]);
  }

  // To hold rows elsewhere for a while: an expression for each value that Store sets, and a way to
  // move them out to arrays and back.
  List* StoredExpressions() const;
  void Save(Datum* values, bool* nulls) const;
  void Restore(const Datum* values, const bool* nulls);

  // The stored row's result, or null if a row-by-row qual rejects it. May raise PostgreSQL errors.
  TupleTableSlot* Project() {
    ResetExprContext(context_);
    scan_slot_->tts_flags &= ~TTS_FLAG_EMPTY;
    scan_slot_->tts_nvalid = static_cast<AttrNumber>(scan_slot_->tts_tupleDescriptor->natts);
    if (scan_slot_is_result_ && TTS_SHOULDFREE(scan_slot_)) ReleaseMaterialized();
    if (row_quals_ != nullptr && !ExecQual(row_quals_, context_)) return nullptr;
    return scan_slot_is_result_ ? scan_slot_ : ExecProject(projection_);
  }

 private:
  struct Field {
    Expr* expression;
    Datum* value;
    bool* is_null;
    DatumReader reader;
    ExpressionPtr compiled;
  };

  void AddField(Expr* expression, TupleTableSlot* slot, int place);
  void ReleaseMaterialized();

  ExprContext* context_;
  TupleTableSlot* scan_slot_;
  ProjectionInfo* projection_;
  bool scan_slot_is_result_;
  ExprState* row_quals_ = nullptr;
  std::vector<Field> fields_;
  bool needs_tid_ = false;
  const RowId* row_ids_ = nullptr;
};

}  // namespace columnar
