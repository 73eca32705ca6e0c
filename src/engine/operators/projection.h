#pragma once

#include <optional>

#include "engine/operator.h"

namespace columnar {

// Computes each column when it is first read, for the rows that are then selected.
class ProjectedBatch final : public LazyBatch {
 public:
  explicit ProjectedBatch(std::vector<ExpressionPtr> columns)
      : LazyBatch(columns.size()), columns_(std::move(columns)) {}

  // Puts itself in the place of the slice's batch.
  void Project(Slice& slice) {
    source_ = slice;
    StartBatch(slice.batch->rows());
    slice.batch = this;
  }
  Expression& column(InputId input) const { return *columns_[input]; }

  std::optional<Zone> ZoneOf(InputId input) override {
    return columns_[input]->ZoneOf(*source_.batch);
  }

 private:
  const Column& Make(InputId input, Column& /*own*/) override {
    return columns_[input]->Evaluate(*source_.batch, *source_.rows);
  }

  std::vector<ExpressionPtr> columns_;
  Slice source_;
};

struct ProjectionSpec {
  std::vector<ValueKind> kinds;
  std::function<std::vector<ExpressionPtr>()> compile;  // on the host, for each lane
  std::vector<std::optional<InputId>> copied;           // the input's column that each is, if any
};

OperatorPtr MakeProjection(OperatorPtr input, ProjectionSpec spec);

// `compile` is called on the host for each lane, and its conditions are tested in order.
OperatorPtr MakeFilter(OperatorPtr input, std::function<std::vector<PredicatePtr>()> compile);

}  // namespace columnar
