#include "engine/window/window_functions.h"

#include "base/error.h"
#include "engine/rows/gather.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

using WindowKind = WindowCall::Function;

class RankFunction final : public WindowFunction {
 public:
  explicit RankFunction(WindowKind kind) : kind_(kind) {}

  void Evaluate(const RowPlaces& places, std::span<Column> results) override {
    Column& out = results[0];
    StartFlat(out.kind, places.rows, out);
    for (uint32_t i = 0; i < places.rows; ++i) {
      const int64_t begin = places.partition_begin[i];
      const auto size = static_cast<double>(places.partition_end[i] - begin);
      switch (kind_) {
        case WindowKind::kRowNumber:
          out.integers[i] = places.first + i - begin + 1;
          break;
        case WindowKind::kRank:
          out.integers[i] = places.peers_begin[i] - begin + 1;
          break;
        case WindowKind::kDenseRank:
          out.integers[i] = groups_ =
              places.levels[i] == WindowRows::kPartition ? 1 : groups_ + places.levels[i];
          break;
        case WindowKind::kPercentRank:
          out.floats[i] =
              size > 1 ? static_cast<double>(places.peers_begin[i] - begin) / (size - 1) : 0;
          break;
        default:
          out.floats[i] = static_cast<double>(places.peers_end[i] - begin) / size;
      }
    }
  }

 private:
  WindowKind kind_;
  int64_t groups_ = 0;
};

// As in PostgreSQL, the first argument that is not NULL holds for the rest of the partition.
class TileFunction final : public WindowFunction {
 public:
  TileFunction(const WindowCall& call, RowBuffer& buffer) : own_(buffer, call.arguments) {}

  void Evaluate(const RowPlaces& places, std::span<Column> results) override {
    for (uint32_t i = 0; i < places.rows; ++i) {
      if (places.levels[i] == WindowRows::kPartition) tiles_ = 0;
      if (tiles_ == 0 && !Begin(places.first + i)) {
        results[0].AppendNull();
        continue;
      }
      const int64_t rows = places.partition_end[i] - places.partition_begin[i];
      const int64_t row = places.first + i - first_;
      const int64_t small = rows / tiles_;
      const int64_t in_large = rows % tiles_ * (small + 1);
      results[0].AppendInteger(
          1 + (row < in_large ? row / (small + 1) : rows % tiles_ + (row - in_large) / small));
    }
  }

 private:
  bool Begin(int64_t row) {
    const uint32_t place = own_.Seek(row);
    if (own_.column().IsNull(place)) return false;
    tiles_ = own_.column().IntegerAt(place);
    first_ = row;
    if (tiles_ <= 0) throw Error("22014", "argument of ntile must be greater than zero");
    return true;
  }

  RowCursor own_;
  int64_t tiles_ = 0;
  int64_t first_ = 0;
};

// lag, lead, and the values at places in the frame.
class OtherRowFunction final : public WindowFunction {
 public:
  OtherRowFunction(const WindowCall& call, RowBuffer& buffer)
      : call_(call), own_(buffer, call.arguments), other_(buffer, {call.arguments[0]}) {}

  void Evaluate(const RowPlaces& places, std::span<Column> results) override {
    Column& out = results[0];
    own_.Seek(places.first);
    const bool is_shift = call_.function == WindowKind::kLag || call_.function == WindowKind::kLead;
    const int64_t direction = call_.function == WindowKind::kLag ? -1 : 1;
    const Column* numbers =
        call_.arguments.size() > 1 && !call_.constant_offset ? &own_.column(1) : nullptr;
    codes_.resize(places.rows);
    int64_t last_row = -1;
    uint16_t last_entry = 0;
    uint16_t entries = 0;
    for (uint32_t i = 0; i < places.rows; ++i) {
      const bool is_known = numbers == nullptr || !numbers->IsNull(i);
      const int64_t number =
          numbers != nullptr ? numbers->IntegerAt(i) : call_.constant_offset.value_or(1);
      int64_t row = -1;
      if (is_known && is_shift) {
        row = places.first + i + direction * number;
        if (row < places.partition_begin[i] || row >= places.partition_end[i]) row = -1;
      } else if (is_known) {
        row = call_.function == WindowKind::kLastValue ? LastOf(places.frames[i])
                                                       : NthOf(places.frames[i], number);
      }
      // A long value that many rows take is copied once.
      const bool is_repeated = row >= 0 && std::exchange(last_row, row) == row;
      codes_[i] = is_repeated ? last_entry : entries++;
      if (is_repeated) continue;
      if (row >= 0) {
        last_entry = codes_[i];
        Take(row, out);
        continue;
      }
      Flush(out);
      is_known&& call_.arguments.size() > 2 ? out.AppendFrom(own_.column(2), i) : out.AppendNull();
    }
    Flush(out);
    if (entries < places.rows) SpreadEntries(codes_, out);
  }

 private:
  static int64_t LastOf(const FrameRows& frame) {
    if (frame.later_begin < frame.later_end) return frame.later_end - 1;
    return frame.lone_row >= 0 || frame.begin >= frame.end ? frame.lone_row : frame.end - 1;
  }

  static int64_t NthOf(const FrameRows& frame, int64_t number) {
    if (number <= 0) throw Error("22016", "argument of nth_value must be greater than zero");
    const int64_t earlier = std::max<int64_t>(frame.end - frame.begin, 0);
    if (number <= earlier) return frame.begin + number - 1;
    number -= earlier;
    if (frame.lone_row >= 0 && --number == 0) return frame.lone_row;
    return number <= frame.later_end - frame.later_begin ? frame.later_begin + number - 1 : -1;
  }

  // Rows of one chunk are copied together.
  void Take(int64_t row, Column& out) {
    if (static_cast<uint64_t>(row - chunk_first_) >= other_.rows()) [[unlikely]] {
      Flush(out);
      chunk_first_ = row - other_.Seek(row);
    }
    taken_.push_back(row - chunk_first_);
  }
  void Flush(Column& out) {
    if (!taken_.empty()) AppendRows<uint16_t>(other_.column(), taken_, out);
    taken_.clear();
  }

  const WindowCall& call_;
  RowCursor own_;
  RowCursor other_;
  int64_t chunk_first_ = 0;
  Selection taken_;
  Buffer<uint16_t> codes_;
};

class FramedAggregate final : public WindowFunction {
 public:
  FramedAggregate(const WindowCall& call, RowBuffer& buffer)
      : accumulator_(call.aggregate->MakeFrameAccumulator(buffer, call.arguments, call.filter)) {}

  void Evaluate(const RowPlaces& places, std::span<Column> results) override {
    accumulator_->Evaluate(places.frames, results);
  }

 private:
  std::unique_ptr<FrameAccumulator> accumulator_;
};

}  // namespace

WindowReach ReachOf(const WindowCall& call) {
  constexpr int64_t kAnywhere = WindowReach::kAnywhere;
  switch (call.function) {
    case WindowKind::kRowNumber:
    case WindowKind::kRank:
    case WindowKind::kDenseRank:
      return {};
    case WindowKind::kPercentRank:
    case WindowKind::kTile:
      return {.after = kAnywhere};
    case WindowKind::kCumulativeDistribution:
      return {.after = kAnywhere, .needs_peers_end = true};
    case WindowKind::kLag:
    case WindowKind::kLead: {
      if (call.arguments.size() > 1 && !call.constant_offset) return {kAnywhere, kAnywhere};
      const int64_t shift =
          call.constant_offset.value_or(1) * (call.function == WindowKind::kLag ? -1 : 1);
      return {std::max<int64_t>(-shift, 0), std::max<int64_t>(shift, 0)};
    }
    default:
      return {.needs_frames = true, .reads_frame_start = call.function != WindowKind::kAggregate};
  }
}

std::vector<ValueKind> ResultKindsOf(const WindowCall& call,
                                     std::span<const ValueKind> input_kinds) {
  if (call.function == WindowKind::kAggregate) return call.aggregate->result_kinds;
  if (call.function >= WindowKind::kLag) return {input_kinds[call.arguments[0]]};
  const bool is_share = call.function == WindowKind::kPercentRank ||
                        call.function == WindowKind::kCumulativeDistribution;
  return {is_share ? ValueKind::kFloat64 : ValueKind::kInteger};
}

std::unique_ptr<WindowFunction> MakeWindowFunction(const WindowCall& call, RowBuffer& buffer) {
  if (call.function == WindowKind::kAggregate)
    return std::make_unique<FramedAggregate>(call, buffer);
  if (call.function == WindowKind::kTile) return std::make_unique<TileFunction>(call, buffer);
  if (call.function >= WindowKind::kLag) return std::make_unique<OtherRowFunction>(call, buffer);
  return std::make_unique<RankFunction>(call.function);
}

}  // namespace columnar
