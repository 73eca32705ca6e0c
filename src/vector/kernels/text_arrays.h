#pragma once

#include <numeric>
#include <string_view>

#include "vector/array.h"

namespace columnar {

// string_to_array, as a row function. What it gives lasts until its next call.
class SplitToArray {
 public:
  explicit SplitToArray(ElementType text) : text_(text) {}

  std::string_view operator()(std::string_view whole, std::string_view separator) {
    parts_.Reset(ValueKind::kBytes);
    for (size_t begin = 0; !whole.empty() && begin <= whole.size();) {
      const size_t end =
          separator.empty() ? whole.size() : std::min(whole.find(separator, begin), whole.size());
      parts_.AppendBytes(whole.substr(begin, end - begin));
      begin = end + std::max<size_t>(separator.size(), 1);
    }
    rows_.resize(parts_.rows);
    std::iota(rows_.begin(), rows_.end(), 0);
    array_.Reset(ValueKind::kBytes);
    AppendArray(text_, parts_, rows_, array_);
    return array_.BytesAt(0);
  }

 private:
  ElementType text_;
  Column parts_;
  Buffer<uint32_t> rows_;
  Column array_;
};

}  // namespace columnar
