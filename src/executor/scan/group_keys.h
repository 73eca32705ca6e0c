#pragma once

#include <vector>

#include "engine/hash/grouper.h"
#include "engine/keys/normal_keys.h"
#include "executor/compile/compiler.h"
#include "executor/expression_shapes.h"
#include "executor/scan/block_batch.h"

namespace columnar {

// The expressions that a scan groups by, and the groups seen so far.
class GroupKeys {
 public:
  void Add(Compiler& compiler, Expr* key) {
    // Equal keys that are spelled differently only let more rows through.
    const ValueKind kind = ColumnTypeOf(key).kind;
    const KeyForm form = IsFloat(kind) ? KeyForm::kFloat : KeyForm::kAsItIs;
    keys_.push_back(MakeNormalKey(form, compiler.BranchValue(key)));
    kinds_.push_back(KindOfNormalKey(form, kind));
    columns_.push_back(nullptr);
    ForgetGroups();
  }
  const std::vector<ExpressionPtr>& keys() const { return keys_; }

  // The groups of the batch's selected rows, until the next call.
  GroupedRows Group(BlockBatch& batch) {
    for (size_t i = 0; i < keys_.size(); ++i) {
      columns_[i] = &keys_[i]->Evaluate(batch, batch.selection());
    }
    const bool lacks_only_deleted =
        batch.selection().size() + batch.deleted().size() == batch.rows();
    return grouper_.Group(columns_, batch.selection(), table_,
                          lacks_only_deleted ? Rows(batch.deleted()) : Rows());
  }

  const KeyTable& table() const { return table_; }
  void ForgetGroups() { table_ = KeyTable(kinds_); }

 private:
  std::vector<ExpressionPtr> keys_;
  std::vector<const Column*> columns_;
  Grouper grouper_;
  std::vector<ValueKind> kinds_;
  KeyTable table_{kinds_};
};

}  // namespace columnar
