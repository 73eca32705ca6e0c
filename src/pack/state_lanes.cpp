#include "pack/state_lanes.h"

#include <bit>

#include "base/cancel.h"
#include "encoding/floats.h"
#include "summary/series_samples.h"

namespace columnar {
namespace {

// How the values inside timed states are held: as numbers of `width` bytes, or else as bytes.
struct TimedLayout {
  ValueKind kind;
  size_t width;
};

TimedLayout LayoutOfValues(const Column& values, bool are_floats) {
  size_t width = 0;
  for (uint32_t row = 0; row < values.rows; ++row) {
    if (values.IsNull(row)) continue;
    const size_t own = values.BytesAt(row).size();
    if (own == 0 || own > sizeof(int64_t) || (width != 0 && own != width))
      return {ValueKind::kBytes, 0};
    width = own;
  }
  if (are_floats && width == sizeof(double)) return {ValueKind::kFloat64, width};
  if (are_floats && width == sizeof(float)) return {ValueKind::kFloat32, width};
  return {width == 0 ? ValueKind::kBytes : ValueKind::kInteger, width};
}

void AppendBigEndian(std::string_view bytes, Column& numbers) {
  uint64_t bits = static_cast<int8_t>(bytes[0]) < 0 ? UINT64_MAX : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
  if (numbers.kind == ValueKind::kInteger) return numbers.AppendInteger(static_cast<int64_t>(bits));
  numbers.AppendFloat(numbers.kind == ValueKind::kFloat64
                          ? std::bit_cast<double>(bits)
                          : std::bit_cast<float>(static_cast<uint32_t>(bits)));
}

void WriteBigEndian(const Column& numbers, uint32_t row, size_t width, PackedWriter& out) {
  const uint64_t bits = numbers.kind == ValueKind::kInteger
                            ? static_cast<uint64_t>(numbers.integers[row])
                        : numbers.kind == ValueKind::kFloat64
                            ? std::bit_cast<uint64_t>(numbers.floats[row])
                            : std::bit_cast<uint32_t>(static_cast<float>(numbers.floats[row]));
  while (width-- > 0) out.Byte(static_cast<uint8_t>(bits >> (8 * width)));
}

// Makes a state for each row in which `present` is not NULL.
template <typename Write>
void WriteStates(const Column& present, PackedKind kind, Column& out, Write write) {
  out.Reset(ValueKind::kBytes);
  Buffer<char> state;
  for (uint32_t row = 0; row < present.rows; ++row) {
    if (present.IsNull(row)) {
      out.AppendNull();
      continue;
    }
    state.clear();
    PackedWriter writer(kind, state);
    write(row, writer);
    writer.Finish();
    CheckIntact(out.bytes.size() + state.size() <= INT32_MAX, "The states are too large.");
    out.AppendBytes(ViewOf(state));
  }
}

template <typename Visit>
void ForEachStream(size_t count, Visit visit) {
  for (size_t first = 0; first < count; first += kMaxStreamValues) {
    CheckForCancel();
    visit(first, std::min<size_t>(count - first, kMaxStreamValues));
  }
}

}  // namespace

void SplitTimedValues(const Column& states, bool are_floats, LaneSink sink) {
  Column times;
  Column values;
  values.Reset(ValueKind::kBytes);
  for (uint32_t row = 0; row < states.rows; ++row) {
    if (states.IsNull(row)) {
      times.AppendNull();
      values.AppendNull();
      continue;
    }
    PackedReader state(states.BytesAt(row), PackedKind::kTimedValue);
    times.AppendInteger(static_cast<int64_t>(state.Fixed()));
    state.Byte() != 0 ? values.AppendNull() : values.AppendBytes(state.Bytes(state.remaining()));
  }
  const TimedLayout layout = LayoutOfValues(values, are_floats);
  sink.rest.Varint(static_cast<uint8_t>(layout.kind));
  sink.rest.Varint(layout.width);
  SplitValues(times, sink);
  if (IsBytes(layout.kind)) return SplitValues(values, sink);
  Column numbers;
  numbers.Reset(layout.kind);
  for (uint32_t row = 0; row < values.rows; ++row)
    values.IsNull(row) ? numbers.AppendNull() : AppendBigEndian(values.BytesAt(row), numbers);
  SplitValues(numbers, sink);
}

void JoinTimedValues(LaneSource& source, Column& out) {
  const auto kind =
      static_cast<ValueKind>(source.rest.VarintUpTo(static_cast<uint8_t>(ValueKind::kBytes)));
  const size_t width = source.rest.VarintUpTo(sizeof(int64_t));
  Column times;
  Column values;
  JoinValues(ValueKind::kInteger, source, times);
  JoinValues(kind, source, values);
  WriteStates(times, PackedKind::kTimedValue, out, [&](uint32_t row, PackedWriter& state) {
    state.Fixed(times.integers[row]);
    state.Byte(values.IsNull(row) ? 1 : 0);
    if (values.IsNull(row)) return;
    IsBytes(kind) ? state.Bytes(values.BytesAt(row)) : WriteBigEndian(values, row, width, state);
  });
}

// The states are in the order of series and time, so their samples together are the series again.
void SplitSamples(const Column& states, LaneSink sink) {
  Column counts;
  Buffer<int64_t> times;
  Buffer<double> values;
  for (uint32_t row = 0; row < states.rows; ++row) {
    if (states.IsNull(row)) {
      counts.AppendNull();
      continue;
    }
    PackedReader state(states.BytesAt(row), SeriesSamples::kPackedKind);
    const uint64_t count = state.Varint();
    counts.AppendInteger(static_cast<int64_t>(count));
    for (uint64_t sample = 0, time = 0; sample < count; ++sample) {
      time += state.Varint();
      times.push_back(static_cast<int64_t>(time));
      values.push_back(state.Float());
    }
  }
  SplitValues(counts, sink);
  ForEachStream(times.size(), [&](size_t first, size_t count) {
    EncodeIntegers(Integers(times).subspan(first, count), sink.rest);
    EncodeFloats(std::span(values).subspan(first, count), ValueKind::kFloat64, sink.rest);
  });
}

void JoinSamples(LaneSource& source, Column& out) {
  const Wanted wanted = std::exchange(source.wanted, Wanted::All());
  Column counts;
  JoinValues(ValueKind::kInteger, source, counts);
  Buffer<size_t> starts(1, 0);
  for (uint32_t row = 0; row < counts.rows; ++row) {
    const uint64_t count = counts.IsNull(row) ? 0 : counts.integers[row];
    source.rest.CheckDecodedSize(count);
    starts.push_back(starts.back() + count);
  }
  source.rest.CheckDecodedSize(starts.back() * sizeof(double));
  // They grow only as far as the streams really go.
  Buffer<int64_t> times;
  Buffer<double> values;
  ForEachStream(starts.back(), [&](size_t first, size_t count) {
    times.resize(first + count);
    values.resize(first + count);
    DecodeIntegers(source.rest, std::span(times).subspan(first));
    DecodeFloats(source.rest, ValueKind::kFloat64, std::span(values).subspan(first));
  });
  if (!counts.nulls.empty()) wanted.Keep(counts.nulls);
  counts.rows = wanted.CountOf(counts.rows);
  WriteStates(counts, SeriesSamples::kPackedKind, out, [&](uint32_t row, PackedWriter& state) {
    const size_t first = starts[wanted[row]];
    const size_t end = starts[wanted[row] + 1];
    state.Varint(end - first);
    for (size_t sample = first; sample < end; ++sample) {
      state.Varint(Distance(sample > first ? times[sample - 1] : 0, times[sample]));
      state.Float(values[sample]);
    }
  });
}

}  // namespace columnar
