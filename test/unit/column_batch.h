#pragma once

#include <utility>
#include <vector>

#include "vector/expression.h"

namespace columnar::test {

// A batch whose inputs are the given columns, with their statistics.
class ColumnBatch final : public Batch {
 public:
  explicit ColumnBatch(std::vector<Column> columns) : columns_(std::move(columns)) {
    for (const Column& column : columns_) statistics_.push_back(ComputeStatistics(column));
  }

  uint32_t rows() const override { return columns_[0].rows; }
  const Column& Read(InputId input) override { return columns_[input]; }
  const JsonValues& ReadJson(InputId /*input*/) override { return no_json_; }
  std::optional<Zone> ZoneOf(InputId input) override {
    const BlockStatistics& known = statistics_[input];
    return Zone{known, known.null_count > 0, known.null_count < rows()};
  }

 private:
  std::vector<Column> columns_;
  std::vector<BlockStatistics> statistics_;
  JsonValues no_json_;
};

}  // namespace columnar::test
