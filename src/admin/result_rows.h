#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pg/memory.h"

namespace columnar {

// The result of a set-returning function. Give each row's values in order, then end the row:
//   rows.ObjectId(table).Text(name).Bigint(count).End();
class ResultRows {
 public:
  explicit ResultRows(FunctionCallInfo call);

  ResultRows& Null();
  ResultRows& Boolean(bool value) { return Add(BoolGetDatum(value)); }
  ResultRows& Integer(int32_t value) { return Add(Int32GetDatum(value)); }
  ResultRows& Bigint(uint64_t value) { return Add(UInt64GetDatum(value)); }
  ResultRows& ObjectId(Oid value) { return Add(ObjectIdGetDatum(value)); }
  // `value` must live until End.
  ResultRows& Tid(const ItemPointerData& value) { return Add(PointerGetDatum(&value)); }
  ResultRows& Double(std::optional<double> value);
  ResultRows& Time(std::optional<TimestampTz> value);
  ResultRows& Text(std::string_view value);
  ResultRows& TextOrNull(std::string_view value) { return value.empty() ? Null() : Text(value); }
  ResultRows& TextArray(const std::vector<std::string>& values);
  void End();

 private:
  ResultRows& Add(Datum value);

  ReturnSetInfo* result_;
  MemoryContext row_context_;
  Datum* values_;
  bool* nulls_;
  int column_ = 0;
};

}  // namespace columnar
