#include "executor/engine/measured.h"

#include <chrono>
#include <deque>

#include "engine/operators/projection.h"
#include "engine/operators/streaming.h"

namespace columnar {
namespace {

using StopwatchClock = std::chrono::steady_clock;

double SecondsSince(StopwatchClock::time_point start) {
  return std::chrono::duration<double>(StopwatchClock::now() - start).count();
}

struct Measurements {
  struct OfStream {
    double rows = 0;
    double seconds = 0;
  };

  bool was_prepared = false;
  double startup_seconds = 0;
  std::deque<OfStream> streams;

  OfStream Total() const {
    OfStream total;
    for (const OfStream& stream : streams)
      total = {total.rows + stream.rows, std::max(total.seconds, stream.seconds)};
    return {total.rows, total.seconds + startup_seconds};
  }
};

class MeasuredStream final : public Stream {
 public:
  MeasuredStream(StreamPtr input, Measurements::OfStream& measured)
      : input_(std::move(input)), measured_(measured) {}

  bool Next(Slice& slice) override {
    const auto start = StopwatchClock::now();
    const bool has_rows = input_->Next(slice);
    measured_.seconds += SecondsSince(start);
    if (has_rows) measured_.rows += static_cast<double>(slice.rows->size());
    return has_rows;
  }

 private:
  StreamPtr input_;
  Measurements::OfStream& measured_;
};

class Measured final : public StreamingOperator {
 public:
  Measured(OperatorPtr input, Measurements& measured)
      : StreamingOperator(input->kinds(), std::move(input)), measured_(measured) {}

  void Restrict(std::span<const InputId> keys, const KeyFilter& filter) override {
    input().Restrict(keys, filter);
  }
  void Prepare() override {
    const auto start = StopwatchClock::now();
    input().Prepare();
    measured_.startup_seconds = SecondsSince(start);
    measured_.was_prepared = true;
  }
  StreamPtr Open() override {
    return std::make_unique<MeasuredStream>(input().Open(), measured_.streams.emplace_back());
  }

 private:
  Measurements& measured_;
};

// Each Report adds what is new since the last.
struct NodeTally final : Tally {
  explicit NodeTally(Instrumentation* instrument) : shown(instrument) {}

  void Report() override {
    if (!measured.was_prepared) return;
    const Measurements::OfStream total = measured.Total();
    if (!std::exchange(has_counted_loop, true)) {
      shown->nloops += 1;
      shown->startup += measured.startup_seconds;
    }
    shown->ntuples += total.rows - reported.rows;
    shown->total += total.seconds - reported.seconds;
    reported = total;
  }

  Instrumentation* shown;
  Measurements measured;
  Measurements::OfStream reported;
  bool has_counted_loop = false;
};

struct FilterTally final : Tally {
  explicit FilterTally(Instrumentation* instrument) : shown(instrument) {}

  void Report() override {
    const double removed = before.Total().rows - after.Total().rows;
    shown->nfiltered1 += removed - std::exchange(reported, removed);
  }

  Instrumentation* shown;
  Measurements before;
  Measurements after;
  double reported = 0;
};

}  // namespace

OperatorPtr Measure(TreeBuilder& builder, PlanState* node, OperatorPtr input) {
  if (node->instrument == nullptr) return input;
  auto tally = std::make_unique<NodeTally>(node->instrument);
  input = std::make_unique<Measured>(std::move(input), tally->measured);
  builder.Keep(std::move(tally));
  return input;
}

OperatorPtr MeasureFiltered(TreeBuilder& builder, PlanState* node, OperatorPtr input,
                            std::function<std::vector<PredicatePtr>()> compile) {
  if (node->instrument == nullptr) return MakeFilter(std::move(input), std::move(compile));
  auto tally = std::make_unique<FilterTally>(node->instrument);
  input =
      MakeFilter(std::make_unique<Measured>(std::move(input), tally->before), std::move(compile));
  input = std::make_unique<Measured>(std::move(input), tally->after);
  builder.Keep(std::move(tally));
  return input;
}

}  // namespace columnar
