#pragma once

#include <array>
#include <string>
#include <string_view>

#include "ingest/formats/entry_reader.h"

namespace columnar::ingest {

// What no single line of a log can tell.
class Survey {
 public:
  explicit Survey(std::string time_format) : time_format_(std::move(time_format)) {}

  void Add(std::string_view line);

  InnerLayouts inner_layouts() const;
  // Those in which every date so far exists, or all if there is no such order.
  DateOrders orders() const { return orders_ != 0 ? orders_ : kAnyDateOrder; }
  // Whether more lines could settle the order.
  bool is_order_open() const;
  // Empty if no line has a time.
  const std::string& first_timed_line() const { return first_timed_line_; }

 private:
  std::string time_format_;
  size_t lines_ = 0;
  size_t leading_times_ = 0;
  std::array<size_t, WrittenTime::kLayouts> inner_times_{};
  std::array<size_t, WrittenTime::kLayouts> later_times_{};  // Not at the very start.
  size_t numeric_dates_ = 0;
  DateOrders orders_ = kAnyDateOrder;
  std::string first_timed_line_;
};

}  // namespace columnar::ingest
