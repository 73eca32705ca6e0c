#include "vector/kernels/memo.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/byte_reader.h"
#include "vector/column_access.h"
#include "vector/kernels/function.h"
#include "vector/kernels/value_set.h"

namespace columnar {
namespace {

class Memo final : public Expression {
 public:
  Memo(ExpressionPtr argument, ExpressionPtr body, size_t memory_bytes)
      : argument_(std::move(argument)), body_(std::move(body)), most_bytes_(memory_bytes / 3) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    const std::array argument = {&argument_->Evaluate(batch, rows)};
    ArgumentBatch input(argument, batch.rows());
    if (rows_to_sit_out_ > 0) {
      rows_to_sit_out_ -= std::ssize(rows);
      return body_->Evaluate(input, rows);
    }
    if (results_.size() + rows.size() >= kNullResult || results_.bytes() > most_bytes_) Forget();
    const bool is_text = IsBytes(argument[0]->kind);
    const bool chooses = is_text || argument[0]->IsDictionary();
    const Rows asked = chooses ? representatives_.Choose(argument, rows, batch.rows()) : rows;
    result_of_row_.resize(batch.rows());
    missed_.clear();
    is_text ? RecallTexts(*argument[0], asked) : RecallIntegers(*argument[0], asked);
    if (!missed_.empty()) Learn(*argument[0], body_->Evaluate(input, missed_));
    BuildResult(asked, chooses, batch.rows());
    JudgeUsefulness(asked.size());
    return result_;
  }

 private:
  // A place in results_, or one of these.
  using ResultId = uint16_t;
  static constexpr ResultId kUnknown = UINT16_MAX;
  static constexpr ResultId kNullResult = kUnknown - 1;

  static constexpr size_t kLongestText = 1024;
  static constexpr size_t kSmallIntegers = 65536;
  static constexpr int64_t kTrialRows = 32768;
  // A small query would not win back the cost of the tables.
  static constexpr int64_t kFirstRows = 1000;

  void Note(uint16_t row, ResultId result) {
    result_of_row_[row] = result;
    if (result == kUnknown) [[unlikely]] {
      missed_.push_back(row);
    }
  }

  void RecallTexts(const Column& texts, Rows rows) {
    for (const uint16_t row : rows) {
      if (texts.IsNull(row)) {
        Note(row, result_of_null_);
        continue;
      }
      const std::optional<uint32_t> known = texts_.Find(texts.BytesAt(row));
      Note(row, known ? result_of_argument_[*known] : kUnknown);
    }
  }

  void RecallIntegers(const Column& integers, Rows rows) {
    // The last place stands for all other integers.
    if (result_of_argument_.empty()) result_of_argument_.assign(kSmallIntegers + 1, kUnknown);
    const ResultId* known = result_of_argument_.data();
    const int64_t* values = FlatValues(integers, rows, flat_);
    const uint8_t* nulls = integers.nulls.empty() ? nullptr : integers.nulls.data();
    for (const uint16_t row : rows) {
      Note(row, nulls != nullptr && nulls[row] != 0
                    ? result_of_null_
                    : known[std::min<uint64_t>(values[row], kSmallIntegers)]);
    }
  }

  void Learn(const Column& arguments, const Column& values) {
    kind_ = values.kind;
    for (const uint16_t row : missed_) {
      const ResultId result = values.IsNull(row) ? kNullResult : Intern(values, row);
      result_of_row_[row] = result;
      if (arguments.IsNull(row)) {
        result_of_null_ = result;
      } else if (!IsBytes(arguments.kind)) {
        const auto value = static_cast<uint64_t>(arguments.IntegerAt(row));
        if (value < kSmallIntegers) result_of_argument_[value] = result;
      } else if (arguments.ValueBytes(row) <= kLongestText && texts_.bytes() < most_bytes_ &&
                 texts_.size() < kSmallIntegers &&
                 texts_.FindOrAdd(arguments.BytesAt(row)) == result_of_argument_.size()) {
        result_of_argument_.push_back(result);
      }
    }
  }

  ResultId Intern(const Column& values, uint16_t row) {
    if (IsBytes(kind_)) return results_.FindOrAdd(values.BytesAt(row));
    const uint32_t entry = values.EntryOf(row);
    const void* number =
        IsFloat(kind_) ? static_cast<const void*>(&values.floats[entry]) : &values.integers[entry];
    return results_.FindOrAdd({static_cast<const char*>(number), sizeof(int64_t)});
  }

  // Gives the batch a dictionary of the results that occur in it.
  void BuildResult(Rows asked, bool stand_for_others, uint32_t batch_rows) {
    code_of_result_.assign(results_.size() + 1, kUnknown);
    uint16_t* code_of = code_of_result_.data();
    const ResultId last = results_.size();
    const ResultId* result_of_row = result_of_row_.data();
    result_.Reset(kind_);
    codes_.assign(stand_for_others ? asked.size() : batch_rows, 0);
    uint16_t* codes = codes_.data();
    for (size_t place = 0; place < asked.size(); ++place) {
      const ResultId result = result_of_row[asked[place]];
      uint16_t& code = code_of[std::min(result, last)];
      if (code == kUnknown) [[unlikely]] {
        code = result_.rows;
        AppendResult(result);
      }
      codes[stand_for_others ? place : asked[place]] = code;
    }
    SpreadEntries(codes_, result_);
    if (stand_for_others) representatives_.Spread(result_);
  }

  void AppendResult(ResultId result) {
    if (result == kNullResult) return result_.AppendNull();
    const std::string_view bytes = results_[result];
    if (IsBytes(kind_)) return result_.AppendBytes(bytes);
    IsFloat(kind_) ? result_.AppendFloat(LoadUnaligned<double>(bytes.data()))
                   : result_.AppendInteger(LoadUnaligned<int64_t>(bytes.data()));
  }

  // After a trial in which most values were new, it sits out, for twice as long each time.
  void JudgeUsefulness(size_t asked) {
    asked_ += static_cast<int64_t>(asked);
    misses_ += std::ssize(missed_);
    if (asked_ < kTrialRows) return;
    if (misses_ * 4 > asked_ * 3) {
      rows_to_sit_out_ = pause_ *= 2;
      Forget();
    }
    asked_ = misses_ = 0;
  }

  void Forget() {
    texts_.Clear();
    results_.Clear();
    result_of_argument_.clear();
    result_of_null_ = kUnknown;
  }

  ExpressionPtr argument_;
  ExpressionPtr body_;
  size_t most_bytes_;  // of arguments, and again of results; their tables take about as much
  ValueKind kind_ = ValueKind::kInteger;  // of the results
  ValueSet texts_;
  ValueSet results_;
  Buffer<ResultId> result_of_argument_;  // by a text's number, or by an integer
  ResultId result_of_null_ = kUnknown;

  int64_t asked_ = 0;
  int64_t misses_ = 0;
  int64_t rows_to_sit_out_ = kFirstRows;
  int64_t pause_ = 4 * kTrialRows;

  Representatives representatives_;
  Buffer<int64_t> flat_;
  Buffer<ResultId> result_of_row_;
  Selection missed_;
  Buffer<uint16_t> code_of_result_;
  Buffer<uint16_t> codes_;
  Column result_;
};

}  // namespace

ExpressionPtr MakeMemo(ExpressionPtr argument, ExpressionPtr body, size_t memory_bytes) {
  return std::make_unique<Memo>(std::move(argument), std::move(body), memory_bytes);
}

}  // namespace columnar
