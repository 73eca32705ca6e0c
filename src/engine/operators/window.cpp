#include "engine/operators/window.h"

#include "engine/operators/streaming.h"
#include "engine/rows/gather.h"
#include "engine/window/frame_finder.h"
#include "engine/window/window_functions.h"

namespace columnar {
namespace {

// Of all the calls together, and of their frame.
WindowReach ReachOfWindow(const WindowSpec& spec) {
  using Kind = FrameBound::Kind;
  WindowReach all;
  for (const WindowCall& call : spec.calls) {
    const WindowReach own = ReachOf(call);
    all = {std::max(all.before, own.before), std::max(all.after, own.after),
           all.needs_peers_end || own.needs_peers_end, all.needs_frames || own.needs_frames,
           all.reads_frame_start || own.reads_frame_start};
  }
  if (!all.needs_frames) return all;
  const FrameSpec& frame = spec.frame;
  const bool is_by_rows = frame.mode == FrameSpec::Mode::kRows;
  all.needs_peers_end |= !is_by_rows || frame.exclusion > FrameSpec::Exclusion::kCurrentRow;
  all.reads_frame_start |=
      frame.start.kind != Kind::kUnbounded || frame.exclusion != FrameSpec::Exclusion::kNone;
  for (const FrameBound* bound : {&frame.start, &frame.end}) {
    if (bound->kind == Kind::kFollowing && is_by_rows) {
      all.after = std::max(all.after, std::min(bound->offset, WindowReach::kAnywhere));
    } else if ((bound->has_offset() && !is_by_rows) ||
               (bound == &frame.end && bound->kind == Kind::kUnbounded)) {
      all.after = WindowReach::kAnywhere;
    }
  }
  return all;
}

class WindowStream final : public Stream, private Batch {
 public:
  WindowStream(const EngineContext& context, OperatorUsage& usage, const WindowSpec& spec,
               std::span<const ValueKind> input_kinds, StreamPtr input, unsigned lane)
      : context_(context),
        usage_(usage),
        input_columns_(input_kinds.size()),
        reach_(ReachOfWindow(spec)),
        buffer_(context.spill, usage, lane, context.sort_bytes / context.team.lanes()),
        rows_(spec, input_kinds.size(), std::move(input), buffer_),
        frames_(spec.frame, rows_),
        partition_ends_(buffer_, {rows_.level_column()}),
        peer_ends_(buffer_, {rows_.level_column()}) {
    for (const WindowCall& call : spec.calls) {
      const std::vector<ValueKind> kinds = ResultKindsOf(call, input_kinds);
      functions_.emplace_back(MakeWindowFunction(call, buffer_), kinds.size());
      result_kinds_.insert(result_kinds_.end(), kinds.begin(), kinds.end());
    }
  }

  bool Next(Slice& slice) override {
    places_.first += places_.rows;
    if (!rows_.Reach(places_.first)) return false;
    chunk_ = buffer_.ChunkOf(places_.first);
    places_.rows = chunk_->rows;
    places_.levels = chunk_->columns.back().integers.data();
    FindStarts();
    FindEnds(WindowRows::kPartition, partition_ends_, partition_end_, reach_.after,
             places_.partition_end);
    if (reach_.needs_peers_end)
      FindEnds(WindowRows::kPeers, peer_ends_, peers_end_, WindowReach::kAnywhere,
               places_.peers_end);
    if (reach_.needs_frames) frames_.Find(places_);
    ResetColumns(result_kinds_, results_);
    Column* results = results_.data();
    for (const auto& [function, count] : functions_)
      function->Evaluate(places_, {std::exchange(results, results + count), count});
    usage_.NoteMemory(buffer_.peak_bytes() * context_.team.lanes());
    DropUnneededRows();
    SelectAll(places_.rows, selection_);
    slice = {this, &selection_, rows_.TakeSequence(), {}};
    return true;
  }

 private:
  uint32_t rows() const override { return places_.rows; }
  const Column& Read(InputId input) override {
    return input < input_columns_ ? chunk_->columns[input] : results_[input - input_columns_];
  }

  void FindStarts() {
    places_.partition_begin.resize(places_.rows);
    places_.peers_begin.resize(places_.rows);
    int64_t partition = partition_begin_;
    int64_t peers = peers_begin_;
    for (uint32_t i = 0; i < places_.rows; ++i) {
      places_.partition_begin[i] = partition =
          places_.levels[i] == WindowRows::kPartition ? places_.first + i : partition;
      places_.peers_begin[i] = peers = places_.levels[i] != 0 ? places_.first + i : peers;
    }
    partition_begin_ = partition;
    peers_begin_ = peers;
  }

  // No row from this chunk's end up to `known_end` begins the level.
  void FindEnds(WindowRows::Level level, RowCursor& cursor, int64_t& known_end, int64_t reach,
                Buffer<int64_t>& ends) {
    const int64_t after_chunk = places_.first + places_.rows;
    int64_t end = known_end =
        rows_.NextStart(cursor, std::max(known_end, after_chunk) - 1, level, after_chunk + reach);
    ends.resize(places_.rows);
    for (uint32_t i = places_.rows; i-- > 0;) {
      ends[i] = end;
      end = places_.levels[i] >= level ? places_.first + i : end;
    }
  }

  void DropUnneededRows() {
    const int64_t next = places_.first + places_.rows;
    int64_t oldest = std::max(next - reach_.before, partition_begin_);
    if (reach_.needs_frames) {
      oldest = std::min(oldest,
                        reach_.reads_frame_start ? frames_.OldestRow() : places_.frames.back().end);
    }
    buffer_.DropBefore(oldest);
  }

  const EngineContext& context_;
  OperatorUsage& usage_;
  size_t input_columns_;
  WindowReach reach_;
  RowBuffer buffer_;
  WindowRows rows_;
  FrameFinder frames_;
  RowCursor partition_ends_;
  RowCursor peer_ends_;
  std::vector<std::pair<std::unique_ptr<WindowFunction>, size_t>>
      functions_;  // and how many results each has
  std::vector<ValueKind> result_kinds_;
  int64_t partition_begin_ = 0;
  int64_t peers_begin_ = 0;
  int64_t partition_end_ = 0;
  int64_t peers_end_ = 0;
  RowBuffer::ChunkPtr chunk_;
  RowPlaces places_;
  std::vector<Column> results_;
  Selection selection_;
};

class EmptyStream final : public Stream {
 public:
  bool Next(Slice& /*slice*/) override { return false; }
};

std::vector<ValueKind> WindowKinds(const Operator& input, const WindowSpec& spec) {
  std::vector<ValueKind> kinds = input.kinds();
  for (const WindowCall& call : spec.calls)
    std::ranges::copy(ResultKindsOf(call, input.kinds()), std::back_inserter(kinds));
  return kinds;
}

class Window final : public StreamingOperator {
 public:
  Window(const EngineContext& context, OperatorUsage& usage, OperatorPtr input, WindowSpec spec)
      : StreamingOperator(WindowKinds(*input, spec), std::move(input)),
        context_(context),
        usage_(usage),
        spec_(std::move(spec)) {}

  unsigned Width() const override { return GivesClusters() ? input().Width() : 1; }
  bool GivesClusters() const override {
    return !spec_.partition_keys.empty() && input().GivesClusters();
  }
  StreamPtr Open() override {
    if (streams_ > 0 && !GivesClusters()) return std::make_unique<EmptyStream>();
    return std::make_unique<WindowStream>(context_, usage_, spec_, input().kinds(), input().Open(),
                                          streams_++);
  }

 private:
  const EngineContext& context_;
  OperatorUsage& usage_;
  WindowSpec spec_;
  unsigned streams_ = 0;
};

}  // namespace

OperatorPtr MakeWindow(const EngineContext& context, OperatorUsage& usage, OperatorPtr input,
                       WindowSpec spec) {
  return std::make_unique<Window>(context, usage, std::move(input), std::move(spec));
}

}  // namespace columnar
