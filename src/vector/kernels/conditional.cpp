#include "vector/kernels/conditional.h"

#include <utility>

#include "base/cancel.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

// Puts a column together from disjoint rows of others. Bytes become a dictionary, so that a
// branch's own dictionary or constant is copied once and not for each row.
class BranchMerger {
 public:
  explicit BranchMerger(ValueKind kind) : kind_(kind) {}

  void Start(uint32_t rows) {
    if (!IsBytes(kind_)) {
      StartFlat(kind_, rows, result_);
      return;
    }
    result_.Reset(kind_);
    result_.rows = rows;
    result_.codes.assign(rows, 0);
    result_.offsets.push_back(0);
  }

  void Take(const Column& source, Rows rows) {
    if (!source.nulls.empty()) {
      if (result_.nulls.empty()) result_.nulls.assign(result_.rows, 0);
      for (const uint16_t row : rows) result_.nulls[row] = source.nulls[row];
    }
    if (IsBytes(kind_)) {
      TakeBytes(source, rows);
    } else if (IsFloat(kind_)) {
      for (const uint16_t row : rows) result_.floats[row] = source.FloatAt(row);
    } else {
      for (const uint16_t row : rows) result_.integers[row] = source.IntegerAt(row);
    }
  }

  const Column& result() const { return result_; }

 private:
  void TakeBytes(const Column& source, Rows rows) {
    constexpr uint16_t kNotCopied = UINT16_MAX;
    new_codes_.assign(source.entries(), kNotCopied);
    for (const uint16_t row : rows) {
      uint16_t& code = new_codes_[source.EntryOf(row)];
      if (code == kNotCopied) {
        code = result_.entries();
        const std::string_view value = source.BytesAt(row);
        CheckRoomFor(result_, value.size());
        result_.bytes.append(value.data(), value.size());
        result_.offsets.push_back(result_.bytes.size());
      }
      result_.codes[row] = code;
    }
  }

  ValueKind kind_;
  Buffer<uint16_t> new_codes_;
  Column result_;
};

class CaseChoice final : public Expression {
 public:
  CaseChoice(ValueKind kind, std::vector<CaseBranch> branches)
      : branches_(std::move(branches)), merger_(kind) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    merger_.Start(batch.rows());
    Assign(rows, remaining_);
    for (const CaseBranch& branch : branches_) {
      CheckForCancel();
      Assign(remaining_, taken_);
      if (branch.condition) branch.condition->Select(batch, true, taken_);
      if (taken_.empty()) continue;
      const Column& values = branch.value->Evaluate(batch, taken_);
      if (taken_.size() == rows.size()) return values;
      merger_.Take(values, taken_);
      RemoveRows(taken_, remaining_);
      if (remaining_.empty()) break;
    }
    return merger_.result();
  }

 private:
  std::vector<CaseBranch> branches_;
  BranchMerger merger_;
  Selection remaining_;
  Selection taken_;
};

class FirstPresent final : public Expression {
 public:
  FirstPresent(ValueKind kind, std::vector<ExpressionPtr> operands)
      : operands_(std::move(operands)), merger_(kind) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    merger_.Start(batch.rows());
    Assign(rows, remaining_);
    for (const ExpressionPtr& operand : operands_) {
      const Column& values = operand->Evaluate(batch, remaining_);
      Assign(remaining_, taken_);
      if (operand != operands_.back()) DropNulls(values, taken_);
      if (taken_.size() == rows.size()) return values;
      merger_.Take(values, taken_);
      RemoveRows(taken_, remaining_);
      if (remaining_.empty()) break;
    }
    return merger_.result();
  }

 private:
  std::vector<ExpressionPtr> operands_;
  BranchMerger merger_;
  Selection remaining_;
  Selection taken_;
};

}  // namespace

ExpressionPtr MakeCase(ValueKind kind, std::vector<CaseBranch> branches) {
  COLUMNAR_ASSERT(!branches.empty() && !branches.back().condition);
  return std::make_unique<CaseChoice>(kind, std::move(branches));
}

ExpressionPtr MakeCoalesce(ValueKind kind, std::vector<ExpressionPtr> operands) {
  return std::make_unique<FirstPresent>(kind, std::move(operands));
}

}  // namespace columnar
