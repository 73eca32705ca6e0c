#include "engine/window/window_rows.h"

#include "base/cancel.h"
#include "engine/rows/gather.h"
#include "vector/column_access.h"

namespace columnar {

WindowRows::WindowRows(const WindowSpec& spec, size_t columns, StreamPtr input, RowBuffer& buffer)
    : spec_(spec),
      columns_(columns),
      input_(std::move(input)),
      buffer_(buffer),
      last_keys_(spec.partition_keys.size() + spec.order_keys.size()) {}

void WindowRows::MarkChanges(const OrderKey& key, const Column& values, const Column& last,
                             int64_t level, int64_t* levels) const {
  const auto mark = [&](auto&& differs) {
    for (uint32_t row = 1; row < values.rows; ++row)
      levels[row] = differs(row) ? level : levels[row];
  };
  const auto compare = [&] {
    if (last.rows > 0 && key.Compare(last, 0, values, 0) != 0)
      levels[0] = std::max(levels[0], level);
    if (!key.collator && !IsBytes(values.kind) && values.nulls.empty() && !values.IsDictionary()) {
      return mark([numbers = values.integers.data()](uint32_t row) {
        return numbers[row] != numbers[row - 1];
      });
    }
    mark([&](uint32_t row) {
      const bool is_same_entry = values.IsDictionary() &&
                                 values.codes[row] == values.codes[row - 1] &&
                                 values.IsNull(row) == values.IsNull(row - 1);
      return !is_same_entry && key.Compare(values, row - 1, values, row) != 0;
    });
  };
  key.collator&& key.collator->needs_host() ? RunOnHost(compare) : compare();
}

bool WindowRows::ReadSlice() {
  CheckForCancel();
  Team::ServeHelpers();
  Slice slice;
  if (has_ended_ || !input_->Next(slice)) {
    has_ended_ = true;
    return false;
  }
  const uint32_t rows = slice.rows->size();
  std::vector<Column> columns(columns_ + 1);
  for (InputId input = 0; input < columns_; ++input) {
    const Column& column = slice.Read(input);
    if (rows == column.rows) {
      columns[input] = column;
    } else {
      GatherRows<uint16_t>(column, *slice.rows, columns[input]);
    }
  }
  Column& levels = columns.back();
  levels.rows = rows;
  levels.integers.assign(rows, 0);
  if (buffer_.end() == 0) levels.integers[0] = kPartition;
  Column* last = last_keys_.data();
  for (const Level level : {kPeers, kPartition}) {
    for (const OrderKey& key : level == kPeers ? spec_.order_keys : spec_.partition_keys) {
      MarkChanges(key, columns[key.input], *last, level, levels.integers.data());
      last->Reset(columns[key.input].kind);
      (last++)->AppendFrom(columns[key.input], rows - 1);
    }
  }
  buffer_.Add(std::move(columns), rows);
  sequences_.push_back(slice.sequence);
  return true;
}

int64_t WindowRows::NextStart(RowCursor& cursor, int64_t row, Level level, int64_t limit) {
  for (++row; row < limit && Reach(row);) {
    const uint32_t first = cursor.Seek(row);
    const int64_t* levels = cursor.column().integers.data();
    const int64_t* found = std::find_if(levels + first, levels + cursor.rows(),
                                        [level](int64_t begun) { return begun >= level; });
    row += found - (levels + first);
    if (found != levels + cursor.rows()) break;
  }
  return std::min(row, limit);
}

uint64_t WindowRows::TakeSequence() {
  const uint64_t sequence = sequences_.front();
  sequences_.pop_front();
  return sequence;
}

}  // namespace columnar
