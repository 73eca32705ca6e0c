#include "views/packs/pack_writer.h"

#include "engine/rows/gather.h"
#include "functions/portable_value.h"
#include "pack/arrangement.h"
#include "pg/memory.h"
#include "pg/nodes.h"

namespace columnar::views {
namespace {

// It then stores what it has at the next change of time, and at twice this in any case.
constexpr size_t kGatheredBytes = size_t{24} << 20;

std::string_view BytesOfAnyValue(const Column& column, uint32_t row) {
  if (IsBytes(column.kind)) return column.BytesAt(row);
  return {reinterpret_cast<const char*>(&column.integers[row]), sizeof(int64_t)};
}

Column ToWireFormat(const Column& values, const PackedColumn& packed) {
  Column wire;
  wire.Reset(ValueKind::kBytes);
  pg::ScratchContext scratch;
  pg::Call([&] {
    std::string_view bytes;
    for (uint32_t row = 0; row < values.rows; ++row) {
      if (values.IsNull(row)) {
        wire.AppendNull();
        continue;
      }
      // A key is the same all through a series.
      if (row == 0 || values.IsNull(row - 1) ||
          BytesOfAnyValue(values, row) != BytesOfAnyValue(values, row - 1)) {
        CHECK_FOR_INTERRUPTS();
        scratch.Reset();
        bytes = ToPortableBytes(EntryToDatum(values, packed.held, row), packed.type);
      }
      wire.AppendBytes(bytes);
    }
  });
  return wire;
}

}  // namespace

PackWriter::PackWriter(StateWriter& writer, int64_t least, bool are_folded)
    : writer_(writer),
      layout_(*pg::Call([&] { return PackLayoutOf(*writer.view); })),
      least_(least),
      are_folded_(are_folded) {}

void PackWriter::Add(StateKind kind, int64_t time, const Datum* values, const bool* nulls) {
  Gathered& states = gathered_.at(static_cast<size_t>(kind));
  if (states.bytes >= kGatheredBytes &&
      (time != states.times.back() || states.bytes >= 2 * kGatheredBytes)) {
    Store(kind);
  }
  while (states.columns.size() < layout_.columns.size()) {
    const ValueKind held = layout_.columns[states.columns.size()].held.kind;
    states.columns.emplace_back().Reset(held);
  }
  states.times.push_back(time);
  pg::Call([&] {
    for (size_t i = 0; i < states.columns.size(); ++i) {
      Column& column = states.columns[i];
      nulls[i] ? column.AppendNull() : AppendDatum(column, layout_.columns[i].held, values[i]);
      states.bytes += std::max(column.ValueBytes(column.rows - 1), sizeof(int64_t));
    }
  });
}

void PackWriter::Finish() {
  for (const StateKind kind : {StateKind::kLive, StateKind::kHistory, StateKind::kReserve})
    Store(kind);
}

void PackWriter::Store(StateKind kind) {
  Gathered& kept = gathered_.at(static_cast<size_t>(kind));
  const Gathered states = std::exchange(kept, {});
  if (states.times.empty()) return;
  const auto [first, last] = std::ranges::minmax(states.times);
  kept.stored = states.stored;
  kept.stored.Cover({first, last});
  if (static_cast<int64_t>(states.times.size()) < least_ && states.stored.IsEmpty())
    return StoreRows(kind, states);

  const StateLayout& layout = writer_.view->layout;
  std::vector<size_t> keys;
  std::vector<size_t> shared;
  for (int column = 0; column < static_cast<int>(states.columns.size()); ++column) {
    if (layout_.forms[column] == PackForm::kAbsent) {
      shared.push_back(column);
    } else if (layout.groups && column < list_length(layout.keys) && column != layout.time_key) {
      keys.push_back(column);
    }
  }
  // Packs that came out of order are left for upkeep to sort.
  const bool is_folded = are_folded_ && first >= states.stored.to;
  for (const Buffer<uint32_t>& rows : ArrangeStates({states.times, states.columns, keys, shared}))
    StorePack(kind, states, rows, is_folded);
}

void PackWriter::StoreRows(StateKind kind, const Gathered& states) {
  const size_t count = states.columns.size();
  pg::ScratchContext scratch;
  pg::Call([&] {
    for (uint32_t row = 0; row < states.times.size(); ++row) {
      auto* values = Allocate<Datum>(count);
      auto* nulls = Allocate<bool>(count);
      for (size_t i = 0; i < count; ++i) {
        nulls[i] = states.columns[i].IsNull(row);
        if (!nulls[i]) values[i] = EntryToDatum(states.columns[i], layout_.columns[i].held, row);
      }
      writer_.InsertRow(kind, values, nulls, count);
      scratch.Reset();
    }
  });
}

void PackWriter::StorePack(StateKind kind, const Gathered& states, std::span<const uint32_t> rows,
                           bool is_folded) {
  const size_t count = states.columns.size();
  Buffer<int64_t> times;
  for (const uint32_t row : rows) times.push_back(states.times[row]);
  std::vector<Column> columns(count);
  for (size_t i = 0; i < count; ++i) {
    columns[i].Reset(states.columns[i].kind);
    AppendRows(states.columns[i], rows, columns[i]);
    if (layout_.columns[i].spelling == PackedColumn::Spelling::kWire)
      columns[i] = ToWireFormat(columns[i], layout_.columns[i]);
  }
  Buffer<char> bytes(VARHDRSZ);
  EncodePack(
      {times, layout_.forms, columns, static_cast<size_t>(list_length(writer_.view->layout.keys)),
       static_cast<uint8_t>(GetDatabaseEncoding())},
      bytes);
  SET_VARSIZE(bytes.data(), bytes.size());

  Buffer<Datum> values(count + PackColumn::kCount, 0);
  Buffer<bool> nulls(count + PackColumn::kCount, false);
  for (size_t i = 0; i < count; ++i) {
    nulls[i] = layout_.forms[i] != PackForm::kAbsent || columns[i].IsNull(0);
    if (!nulls[i]) values[i] = EntryToDatum(columns[i], layout_.columns[i].held, 0);
  }
  values[count + PackColumn::kFrom] = Int64GetDatum(std::ranges::min(times));
  values[count + PackColumn::kTo] = Int64GetDatum(std::ranges::max(times));
  values[count + PackColumn::kStates] = Int32GetDatum(static_cast<int32>(rows.size()));
  values[count + PackColumn::kIsFolded] = BoolGetDatum(is_folded);
  values[count + PackColumn::kBytes] = PointerGetDatum(bytes.data());
  const pg::ScratchContext scratch;
  pg::Call([&] { writer_.InsertRow(kind, values.data(), nulls.data(), values.size()); });
}

}  // namespace columnar::views
