#pragma once

#include <vector>

#include "executor/block_batch.h"
#include "executor/compile/compiler.h"
#include "executor/expression_shapes.h"
#include "vector/grouper.h"

namespace columnar {

// The expressions that a scan groups by, and the groups seen so far.
class GroupKeys {
 public:
  void Add(Compiler& compiler, Expr* key) {
    keys_.push_back(compiler.BranchValue(key));
    columns_.push_back(nullptr);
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

  const GroupTable& table() const { return table_; }
  void ForgetGroups() { table_ = {}; }

 private:
  std::vector<ExpressionPtr> keys_;
  std::vector<const Column*> columns_;
  Grouper grouper_;
  GroupTable table_;
};

}  // namespace columnar
