#include "vector/kernels/representatives.h"

#include <algorithm>
#include <utility>

#include "base/assertion.h"
#include "vector/column_access.h"

namespace columnar {

Rows Representatives::Choose(KeyColumns arguments, Rows rows, uint32_t batch_rows) {
  COLUMNAR_ASSERT(!rows.empty() && rows.back() < batch_rows);
  constexpr uint16_t kUnseen = UINT16_MAX;
  const uint32_t combinations = combiner_.Combine(arguments, rows);
  const Column* lone_with_nulls =
      arguments.size() == 1 && !arguments[0]->nulls.empty() ? arguments[0] : nullptr;
  if (combinations == 0 && rows.size() == batch_rows && lone_with_nulls == nullptr) {
    codes_.clear();
    return rows;
  }
  codes_.assign(batch_rows, 0);
  if (combinations == 1) return rows.first(1);
  uint16_t* codes = codes_.data();
  chosen_.clear();
  if (combinations == 0) {
    uint16_t null_code = kUnseen;
    for (const uint16_t row : rows) {
      const bool is_null = lone_with_nulls != nullptr && lone_with_nulls->nulls[row] != 0;
      if (is_null && null_code != kUnseen) {
        codes[row] = null_code;
        continue;
      }
      codes[row] = chosen_.size();
      if (is_null) null_code = codes[row];
      chosen_.push_back(row);
    }
    return chosen_;
  }
  code_of_combination_.assign(combinations, kUnseen);
  uint16_t* known = code_of_combination_.data();
  const uint16_t* combined = combiner_.combined();
  for (const uint16_t row : rows) {
    uint16_t& code = known[*combined++];
    if (code == kUnseen) [[unlikely]] {
      code = chosen_.size();
      chosen_.push_back(row);
    }
    codes[row] = code;
  }
  return chosen_;
}

Rows Representatives::ChooseByEntry(const Column& dictionary, Rows rows) {
  constexpr uint16_t kUnused = UINT16_MAX;
  const uint16_t* entry_of = dictionary.codes.data();
  chosen_.assign(dictionary.entries(), kUnused);
  uint16_t* chosen = chosen_.data();
  for (size_t place = rows.size(); place-- > 0;) chosen[entry_of[rows[place]]] = rows[place];
  codes_ = dictionary.codes;
  if (std::ranges::find(chosen_, kUnused) == chosen_.end()) return chosen_;
  code_of_combination_.resize(chosen_.size());
  uint16_t* code_of = code_of_combination_.data();
  size_t count = 0;
  for (size_t entry = 0; entry < chosen_.size(); ++entry) {
    const bool is_used = chosen[entry] != kUnused;
    code_of[entry] = is_used ? count : 0;
    chosen[count] = chosen[entry];
    count += is_used ? 1 : 0;
  }
  chosen_.resize(count);
  for (uint16_t& code : codes_) code = code_of[code];
  return chosen_;
}

void Representatives::Spread(Column& results) {
  if (codes_.empty()) return;
  const Buffer<uint16_t> entry_of_result = std::move(results.codes);
  SpreadEntries(codes_, results);
  if (entry_of_result.empty()) return;
  for (uint16_t& code : results.codes) code = entry_of_result[code];
}

}  // namespace columnar
