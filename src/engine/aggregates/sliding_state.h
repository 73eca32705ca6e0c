#pragma once

#include "base/cancel.h"
#include "engine/aggregates/aggregate_function.h"
#include "engine/window/row_buffer.h"
#include "vector/column_access.h"

namespace columnar {

// The state of a stretch of rows whose ends only move forward, in constant time a row and without
// subtracting. Rows before a middle are held as the states of their suffixes, and later ones as one
// running state; when the start passes the middle, the middle jumps to the end.
template <typename State>
class SlidingState {
 public:
  SlidingState(const State& empty, RowBuffer& rows, std::span<const InputId> arguments,
               std::optional<InputId> filter)
      : empty_(empty),
        has_filter_(filter.has_value()),
        front_(rows, WithFilter(arguments, filter)),
        back_(rows, WithFilter(arguments, filter)),
        running_(empty) {}

  State Of(int64_t begin, int64_t end) {
    if (begin >= end) return empty_;
    // Short frames are added in PostgreSQL's order, so that floats round alike.
    constexpr int64_t kShortFrame = 16;
    if (begin > middle_ || (begin == middle_ && begin > first_)) {
      if (end - begin > kShortFrame && begin < end_) {
        MoveMiddle(begin, end);
      } else {
        running_ = empty_;
        first_ = middle_ = end_ = begin;
      }
    }
    if (end_ < end) AddRows(back_, std::exchange(end_, end), end, running_);
    if (begin == middle_) return running_;
    State state = SuffixFrom(begin);
    state.Merge(running_);
    return state;
  }

  void AddOne(int64_t row, State& state) { AddRows(front_, row, row + 1, state); }

 private:
  static constexpr int64_t kBlock = 1024;

  static std::vector<InputId> WithFilter(std::span<const InputId> arguments,
                                         std::optional<InputId> filter) {
    std::vector<InputId> inputs(arguments.begin(), arguments.end());
    if (filter) inputs.push_back(*filter);
    return inputs;
  }

  void AddRows(RowCursor& cursor, int64_t begin, int64_t end, State& state) const {
    while (begin < end) {
      const uint32_t first = cursor.Seek(begin);
      const auto last =
          static_cast<uint32_t>(std::min<int64_t>(cursor.rows(), first + (end - begin)));
      begin += last - first;
      const KeyColumns columns = cursor.columns();
      const KeyColumns arguments = columns.first(columns.size() - (has_filter_ ? 1 : 0));
      if constexpr (requires { requires std::is_arithmetic_v<typename State::Value>; }) {
        if (const Column& column = *arguments[0];
            !has_filter_ && column.nulls.empty() && !column.IsDictionary()) {
          const auto* values = EntriesOf<typename State::Value>(column).data();
          State own = state;
          for (uint32_t row = first; row < last; ++row) own.Add(values[row]);
          state = own;
          continue;
        }
      }
      for (uint32_t row = first; row < last; ++row) {
        if (has_filter_ && (columns.back()->IsNull(row) || columns.back()->IntegerAt(row) == 0))
          continue;
        if constexpr (requires { State::kCounts; }) {
          state.AddRows(arguments.empty() || !arguments[0]->IsNull(row) ? 1 : 0);
        } else if constexpr (requires { typename State::Value; }) {
          const Column& column = *arguments[0];
          if (!column.IsNull(row))
            state.Add(EntryValue<typename State::Value>(column, column.EntryOf(row)));
        } else {
          state.AddRow(arguments, row);
        }
      }
    }
  }

  // Keeps only the suffixes at which blocks begin, so a long frame takes little memory.
  void MoveMiddle(int64_t begin, int64_t end) {
    first_ = begin;
    middle_ = end_ = end;
    running_ = empty_;
    block_ = -1;
    const int64_t blocks = (end - begin + kBlock - 1) / kBlock;
    block_suffixes_.assign(blocks + 1, empty_);
    for (int64_t block = blocks - 1; block > 0; --block) {
      CheckForCancel();
      AddRows(front_, begin + block * kBlock, std::min(begin + (block + 1) * kBlock, end),
              block_suffixes_[block]);
      block_suffixes_[block].Merge(block_suffixes_[block + 1]);
    }
  }

  const State& SuffixFrom(int64_t row) {
    const int64_t block = (row - first_) / kBlock;
    const int64_t begin = first_ + block * kBlock;
    if (std::exchange(block_, block) != block) {
      const int64_t count = std::min(kBlock, middle_ - begin);
      suffixes_.assign(count, empty_);
      for (int64_t i = row - begin; i < count; ++i) AddOne(begin + i, suffixes_[i]);
      for (int64_t i = count - 1; i >= row - begin; --i) {
        suffixes_[i].Merge(i + 1 < count ? suffixes_[i + 1] : block_suffixes_[block + 1]);
      }
    }
    return suffixes_[row - begin];
  }

  State empty_;
  bool has_filter_;
  RowCursor front_;
  RowCursor back_;
  int64_t first_ = 0;
  int64_t middle_ = 0;
  int64_t end_ = 0;
  State running_;  // from middle_ to end_
  std::vector<State> block_suffixes_;
  int64_t block_ = -1;
  std::vector<State> suffixes_;  // of the rows of block_
};

template <typename State>
class StateFrames final : public FrameAccumulator {
 public:
  StateFrames(const State& empty, RowBuffer& rows, std::span<const InputId> arguments,
              std::optional<InputId> filter)
      : earlier_(empty, rows, arguments, filter), later_(empty, rows, arguments, filter) {}

  void Evaluate(std::span<const FrameRows> frames, std::span<Column> results) override {
    codes_.resize(frames.size());
    uint16_t states = 0;
    for (size_t i = 0; i < frames.size(); ++i) {
      const FrameRows& frame = frames[i];
      const bool is_new = i == 0 || frame != frames[i - 1];
      codes_[i] = is_new ? states++ : states - 1;
      if (!is_new) continue;
      State state = earlier_.Of(frame.begin, frame.end);
      if (frame.lone_row >= 0) later_.AddOne(frame.lone_row, state);
      if (frame.later_begin < frame.later_end)
        state.Merge(later_.Of(frame.later_begin, frame.later_end));
      for (size_t result = 0; result < results.size(); ++result)
        state.Finish(result, results[result]);
    }
    for (Column& out : results) {
      CheckRoomFor(out, 0);
      Buffer<uint16_t> codes = codes_;
      if (states < frames.size()) SpreadEntries(codes, out);
    }
  }

 private:
  Buffer<uint16_t> codes_;  // rows with the same frame share their results
  SlidingState<State> earlier_;
  SlidingState<State> later_;
};

}  // namespace columnar
