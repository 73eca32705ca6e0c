#pragma once

// Makes an AggregateFunction of a copyable state class that has:
//
//   using Value = int64_t, double or std::string_view, and Add(Value), which sees no NULL;
//     or else AddRow(KeyColumns arguments, uint32_t row)
//   Merge(const State& later)
//   Finish(unsigned result, Column& out) const, which appends one row
//
// A state that is trivially copyable travels as it is, and must have no padding. Any other needs
// Save(ByteWriter&) const, Load(ByteReader&) and HeapBytes() const. These are optional:
//
//   AddStretch(values, nulls, count)   false if the values must be added one by one
//   AddZone(zone, rows)                false if the block must be read
//   static Parsed Parse(Value)         for dictionaries; with AddParsed(Parsed), false if Add must
//   do,
//                                      and AddParsedRun(entries, codes, rows), how many it took
//   AddRun(arguments, rows)            beside AddRow, for several rows of one group
//   static constexpr bool kCounts      AddRows(count) needs no value, and there may be no argument

#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "engine/aggregates/aggregate_function.h"
#include "engine/aggregates/sliding_state.h"
#include "vector/column_access.h"

namespace columnar {

template <typename State>
class StateAccumulator final : public Accumulator {
 public:
  static constexpr bool kIsPlain = std::is_trivially_copyable_v<State>;
  static constexpr size_t kWords = sizeof(State) / sizeof(int64_t);

  explicit StateAccumulator(const State& empty) : empty_(empty) {}

  void Grow(uint32_t groups) override {
    const size_t known = states_.size();
    if (groups <= known) return;
    if constexpr (kIsPlain) {
      states_.resize(groups);
      std::fill(states_.begin() + known, states_.end(), empty_);
    } else {
      states_.resize(groups, empty_);
      heap_bytes_ += (groups - known) * empty_.HeapBytes();
    }
  }

  void Add(Batch& batch, std::span<const InputId> arguments, const GroupedRows& rows) override {
    if constexpr (requires { &State::AddZone; }) {
      // The block's statistics serve if all of its rows are in one group.
      if (rows.runs.size() == 1 && rows.rows.size() == batch.rows() && !arguments.empty()) {
        const std::optional<Zone> zone = batch.ZoneOf(arguments[0]);
        if (zone && states_[rows.runs[0].group].AddZone(*zone, batch.rows())) return;
      }
    }
    if constexpr (requires { State::kCounts; }) {
      Count(batch, arguments, rows);
    } else if constexpr (!requires { typename State::Value; }) {
      const std::vector<const Column*> columns = ReadColumns(batch, arguments);
      ForEachRun(rows, [&](State& state, Rows run) {
        if constexpr (requires { &State::AddRun; }) {
          if (run.size() > 1) return state.AddRun(columns, run);
        }
        for (const uint16_t row : run) state.AddRow(columns, row);
      });
    } else if constexpr (kIsPlain && std::is_arithmetic_v<typename State::Value>) {
      AddNumbers(batch.Read(arguments[0]), rows);
    } else {
      const Column& column = batch.Read(arguments[0]);
      if constexpr (requires { &State::Parse; }) {
        if (column.IsDictionary() && column.entries() * size_t{2} < rows.rows.size())
          return AddParsed(column, rows);
      }
      ForEachRow(rows, [&](State& state, uint16_t row) {
        if (!column.IsNull(row))
          state.Add(EntryValue<typename State::Value>(column, column.EntryOf(row)));
      });
    }
  }

  void Export(GroupId first, uint32_t count, std::span<Column> out) override {
    if constexpr (kIsPlain) {
      static_assert(sizeof(State) % sizeof(int64_t) == 0);
      const auto* bytes = reinterpret_cast<const char*>(&states_[first]);
      for (size_t word = 0; word < kWords; ++word, bytes += sizeof(int64_t)) {
        StartFlat(ValueKind::kInteger, count, out[word]);
        int64_t* words = out[word].integers.data();
        for (uint32_t i = 0; i < count; ++i)
          words[i] = LoadUnaligned<int64_t>(bytes + i * sizeof(State));
      }
    } else {
      Column& saved = out[0];
      saved.Reset(ValueKind::kBytes);
      saved.rows = count;
      saved.offsets.push_back(0);
      ByteWriter writer(saved.bytes);
      for (const State& state : std::span(states_).subspan(first, count)) {
        state.Save(writer);
        CheckRoomFor(saved, 0);
        saved.offsets.push_back(saved.bytes.size());
      }
    }
  }

  void Merge(std::span<const Column> in, const GroupedRows& rows) override {
    ForEachRow(rows, [&](State& state, uint16_t row) {
      State other = empty_;
      if constexpr (kIsPlain) {
        for (size_t word = 0; word < kWords; ++word) {
          std::memcpy(reinterpret_cast<char*>(&other) + word * sizeof(int64_t),
                      &in[word].integers[row], sizeof(int64_t));
        }
      } else {
        ByteReader reader(in[0].BytesAt(row));
        other.Load(reader);
      }
      state.Merge(other);
    });
  }

  void Finish(GroupId first, uint32_t count, unsigned result, Column& out) override {
    for (const State& state : std::span(states_).subspan(first, count)) state.Finish(result, out);
    CheckRoomFor(out, 0);
  }

  size_t MemoryBytes() const override { return states_.size() * sizeof(State) + heap_bytes_; }
  void Clear() override {
    states_.clear();
    heap_bytes_ = 0;
  }

 private:
  template <typename Update>
  void ForEachRow(const GroupedRows& grouped, Update&& update) {
    ForEachRun(grouped, [&](State& state, Rows rows) {
      for (const uint16_t row : rows) update(state, row);
    });
  }

  template <typename Update>
  void ForEachRun(const GroupedRows& grouped, Update&& update) {
    State* states = states_.data();
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      if constexpr (!kIsPlain) heap_bytes_ -= states[group].HeapBytes();
      update(states[group], rows);
      if constexpr (!kIsPlain) heap_bytes_ += states[group].HeapBytes();
    });
  }

  void AddParsed(const Column& column, const GroupedRows& rows) {
    Buffer<typename State::Parsed> parsed(column.entries());
    for (uint32_t entry = 0; entry < parsed.size(); ++entry)
      parsed[entry] = State::Parse(column.BytesOfEntry(entry));
    const uint8_t* nulls = column.nulls.empty() ? nullptr : column.nulls.data();
    rows.ForEachRun([&, states = states_.data(), codes = column.codes.data(),
                     entries = parsed.data()](GroupId group, Rows run) {
      State& state = states[group];
      if (nulls == nullptr) run = run.subspan(state.AddParsedRun(entries, codes, run));
      for (const uint16_t row : run) {
        if ((nulls != nullptr && nulls[row] != 0) || state.AddParsed(entries[codes[row]])) continue;
        heap_bytes_ -= state.HeapBytes();
        state.Add(column.BytesAt(row));
        heap_bytes_ += state.HeapBytes();
      }
    });
  }

  void Count(Batch& batch, std::span<const InputId> arguments, GroupedRows rows) {
    if (!arguments.empty()) {
      const std::optional<Zone> zone = batch.ZoneOf(arguments[0]);
      if (!zone || zone->has_nulls)
        rows = rows.Narrow(PresentRows(batch.Read(arguments[0]), rows.rows, present_), runs_);
    }
    rows.ForEachRun(
        [states = states_.data()](GroupId group, Rows run) { states[group].AddRows(run.size()); });
  }

  void AddNumbers(const Column& column, const GroupedRows& grouped) {
    const auto* values =
        FlatValues(column, grouped.rows, std::get<Buffer<typename State::Value>>(flat_));
    const uint8_t* nulls = column.nulls.empty() ? nullptr : column.nulls.data();
    State* states = states_.data();
    if (grouped.runs.empty()) {
      const GroupId* group_of_row = grouped.group_of_row;
      for (const uint16_t row : grouped.rows) {
        if (nulls == nullptr || nulls[row] == 0) states[group_of_row[row]].Add(values[row]);
      }
      return;
    }
    // Counting the few missing rows as NULL lets a run be summarised in one stretch.
    if (!grouped.missing.empty()) {
      left_out_ = column.nulls;
      if (nulls == nullptr) left_out_.assign(column.rows, 0);
      for (const uint16_t row : grouped.missing) left_out_[row] = 1;
      nulls = left_out_.data();
    }
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      if constexpr (requires { &State::AddStretch; }) {
        if ((IsContiguous(rows) || !grouped.missing.empty()) &&
            states[group].AddStretch(values + rows[0], nulls == nullptr ? nullptr : nulls + rows[0],
                                     SpanOf(rows))) {
          return;
        }
      }
      State state = states[group];
      for (const uint16_t row : rows) {
        if (nulls == nullptr || nulls[row] == 0) state.Add(values[row]);
      }
      states[group] = state;
    });
  }

  State empty_;
  std::conditional_t<kIsPlain, Buffer<std::conditional_t<kIsPlain, State, char>>,
                     std::vector<State>>
      states_;
  size_t heap_bytes_ = 0;
  std::tuple<Buffer<int64_t>, Buffer<double>> flat_;
  Buffer<uint8_t> left_out_;
  Selection present_;
  Buffer<GroupRun> runs_;
};

template <typename State>
class StateAggregate final : public AggregateFunction {
 public:
  StateAggregate(State empty, std::vector<ValueKind>&& results) : empty_(std::move(empty)) {
    result_kinds = std::move(results);
    state_kinds = StateAccumulator<State>::kIsPlain
                      ? std::vector(StateAccumulator<State>::kWords, ValueKind::kInteger)
                      : std::vector{ValueKind::kBytes};
  }

  std::unique_ptr<Accumulator> MakeAccumulator(const ValueSpace& /*space*/) const override {
    return std::make_unique<StateAccumulator<State>>(empty_);
  }
  std::unique_ptr<FrameAccumulator> MakeFrameAccumulator(
      RowBuffer& rows, std::span<const InputId> arguments,
      std::optional<InputId> filter) const override {
    return std::make_unique<StateFrames<State>>(empty_, rows, arguments, filter);
  }

 private:
  State empty_;
};

// `empty` is the state of no rows, and may hold the aggregate's parameters.
template <typename State>
std::shared_ptr<AggregateFunction> MakeStateAggregate(State empty,
                                                      std::vector<ValueKind> result_kinds) {
  return std::make_shared<StateAggregate<State>>(std::move(empty), std::move(result_kinds));
}

}  // namespace columnar
