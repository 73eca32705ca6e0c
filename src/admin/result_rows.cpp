#include "admin/result_rows.h"

namespace columnar {

ResultRows::ResultRows(FunctionCallInfo call)
    : result_(reinterpret_cast<ReturnSetInfo*>(call->resultinfo)) {
  pg::Call([&] {
    InitMaterializedSRF(call, MAT_SRF_USE_EXPECTED_DESC);
    values_ = static_cast<Datum*>(palloc(result_->setDesc->natts * sizeof(Datum)));
    nulls_ = static_cast<bool*>(palloc(result_->setDesc->natts * sizeof(bool)));
    row_context_ =
        AllocSetContextCreate(CurrentMemoryContext, "columnar result row", ALLOCSET_SMALL_SIZES);
  });
}

ResultRows& ResultRows::Add(Datum value) {
  if (column_ == result_->setDesc->natts) {
    throw Error(ERRCODE_INTERNAL_ERROR, "function is declared with too few columns");
  }
  values_[column_] = value;
  nulls_[column_++] = false;
  return *this;
}

ResultRows& ResultRows::Null() {
  Add(0);
  nulls_[column_ - 1] = true;
  return *this;
}

ResultRows& ResultRows::Double(std::optional<double> value) {
  return value ? Add(Float8GetDatum(*value)) : Null();
}

ResultRows& ResultRows::Time(std::optional<TimestampTz> value) {
  if (!value) return Null();
  // A date, or the edge of a window, can lie outside the range of timestamps.
  if (!IS_VALID_TIMESTAMP(*value)) value = *value < 0 ? DT_NOBEGIN : DT_NOEND;
  return Add(TimestampTzGetDatum(*value));
}

ResultRows& ResultRows::Text(std::string_view value) {
  const pg::ContextScope scope(row_context_);
  return Add(pg::Call([&] {
    return PointerGetDatum(cstring_to_text_with_len(value.data(), static_cast<int>(value.size())));
  }));
}

ResultRows& ResultRows::TextArray(const std::vector<std::string>& values) {
  const pg::ContextScope scope(row_context_);
  return Add(pg::Call([&] {
    ArrayBuildState* array = initArrayResult(TEXTOID, row_context_, false);
    for (const std::string& value : values) {
      accumArrayResult(array, CStringGetTextDatum(value.c_str()), false, TEXTOID, row_context_);
    }
    return makeArrayResult(array, row_context_);
  }));
}

void ResultRows::End() {
  if (column_ != result_->setDesc->natts) {
    throw Error(ERRCODE_INTERNAL_ERROR, "function is declared with too many columns");
  }
  pg::Call([&] { tuplestore_putvalues(result_->setResult, result_->setDesc, values_, nulls_); });
  MemoryContextReset(row_context_);
  column_ = 0;
}

}  // namespace columnar
