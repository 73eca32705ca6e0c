#include "engine/aggregates/list_accumulator.h"

#include <bit>

#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "vector/column_access.h"

namespace columnar {

void ListAccumulator::Export(GroupId first, uint32_t count, std::span<Column> states) {
  StartFlat(ValueKind::kInteger, count, states[0]);
  for (Column& bytes : states.subspan(1)) bytes.Reset(ValueKind::kBytes);
  for (uint32_t i = 0; i < count; ++i) {
    const ValueList& list = lists_[first + i];
    states[0].integers[i] = static_cast<int64_t>(list.count);
    CheckRoomFor(states[1], list.open.size());
    states[1].AppendBytes(ViewOf(list.open));
    states[2].AppendBytes({reinterpret_cast<const char*>(list.pieces.data()),
                           list.pieces.size() * sizeof(PieceStore::Piece)});
  }
}

void ListAccumulator::Merge(std::span<const Column> states, const GroupedRows& grouped) {
  grouped.ForEachRun([&](GroupId group, Rows rows) {
    ValueList& list = lists_[group];
    for (const uint16_t row : rows) {
      const std::string_view open = states[1].BytesAt(row);
      MakeRoom(list, open.size());
      heap_bytes_ -= list.HeapBytes();
      list.count += states[0].integers[row];
      list.open.append(open.data(), open.size());
      for (ByteReader pieces(states[2].BytesAt(row)); pieces.remaining() > 0;) {
        list.pieces.push_back(pieces.Fixed<PieceStore::Piece>());
      }
      heap_bytes_ += list.HeapBytes();
    }
  });
}

void ListAccumulator::MakeRoom(ValueList& list, size_t bytes) {
  heap_bytes_ -= list.HeapBytes() + (list.open.capacity() > 0 ? Buffer<char>::kSlackBytes : 0);
  list.SealIfFull(store_);
  list.open.reserve(std::bit_ceil(std::max<size_t>(list.open.size() + bytes, 32)));
  heap_bytes_ += list.HeapBytes() + Buffer<char>::kSlackBytes;
}

std::shared_ptr<AggregateFunction> MakeListFunction(std::vector<ValueKind> result_kinds,
                                                    AccumulatingFunction::Factory factory) {
  auto function = std::make_shared<AccumulatingFunction>(
      std::vector{ValueKind::kInteger, ValueKind::kBytes, ValueKind::kBytes},
      std::move(result_kinds), std::move(factory));
  function->keeps_values = true;
  return function;
}

}  // namespace columnar
