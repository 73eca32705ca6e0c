// The statistics of pairs: covariance, correlation and the least-squares line.

#include "engine/aggregates/functions.h"
#include "engine/aggregates/number_states.h"
#include "engine/aggregates/state_aggregate.h"

namespace columnar {
namespace {

// The arguments are y and x. It rounds as PostgreSQL's running sums do.
struct PairMoments {
  double count = 0;
  double sum_x = 0;
  double sum_y = 0;
  // Sums of products of deviations from the means.
  double xx = 0;
  double yy = 0;
  double xy = 0;

  void AddRun(KeyColumns arguments, Rows rows) {
    PairMoments own = *this;
    for (const uint16_t row : rows) own.AddRow(arguments, row);
    *this = own;
  }

  [[gnu::always_inline]] void AddRow(KeyColumns arguments, uint32_t row) {
    if (arguments[0]->IsNull(row) || arguments[1]->IsNull(row)) return;
    const double y = arguments[0]->FloatAt(row);
    const double x = arguments[1]->FloatAt(row);
    const double earlier = std::exchange(count, count + 1);
    const double earlier_x = std::exchange(sum_x, sum_x + x);
    const double earlier_y = std::exchange(sum_y, sum_y + y);
    if (earlier == 0) {
      if (!std::isfinite(x)) xx = xy = NAN;
      if (!std::isfinite(y)) yy = xy = NAN;
      return;
    }
    const double deviation_x = x * count - sum_x;
    const double deviation_y = y * count - sum_y;
    const double scale = 1 / (count * earlier);
    xx += deviation_x * deviation_x * scale;
    yy += deviation_y * deviation_y * scale;
    xy += deviation_x * deviation_y * scale;
    if (!std::isfinite(sum_x + sum_y + xx + yy + xy)) [[unlikely]] {
      SettleInfinities(!std::isinf(earlier_x) && !std::isinf(x),
                       !std::isinf(earlier_y) && !std::isinf(y));
    }
  }

  void Merge(const PairMoments& later) {
    if (later.count == 0) return;
    const PairMoments before = std::exchange(*this, later);
    if (before.count == 0) return;
    const double gap_x = before.sum_x / before.count - later.sum_x / later.count;
    const double gap_y = before.sum_y / before.count - later.sum_y / later.count;
    count += before.count;
    sum_x += before.sum_x;
    sum_y += before.sum_y;
    const double weight = before.count * later.count / count;
    xx += before.xx + weight * gap_x * gap_x;
    yy += before.yy + weight * gap_y * gap_y;
    xy += before.xy + weight * gap_x * gap_y;
    SettleInfinities(!std::isinf(before.sum_x) && !std::isinf(later.sum_x),
                     !std::isinf(before.sum_y) && !std::isinf(later.sum_y));
  }

  // An infinity that came of finite values is an overflow.
  [[gnu::always_inline]] void SettleInfinities(bool was_x_finite, bool was_y_finite) {
    if ((was_x_finite && (std::isinf(sum_x) || std::isinf(xx))) ||
        (was_y_finite && (std::isinf(sum_y) || std::isinf(yy))) ||
        (was_x_finite && was_y_finite && std::isinf(xy))) {
      ThrowSumOverflow();
    }
    if (std::isinf(xx)) xx = NAN;
    if (std::isinf(yy)) yy = NAN;
    if (std::isinf(xy)) xy = NAN;
  }

  void Finish(unsigned result, Column& out) const {
    const auto statistic = static_cast<PairStatistic>(result);
    if (statistic == PairStatistic::kCount) return out.AppendInteger(static_cast<int64_t>(count));
    const std::optional<double> value = count > 0 ? ValueOf(statistic) : std::nullopt;
    value ? out.AppendFloat(*value) : out.AppendNull();
  }

  std::optional<double> ValueOf(PairStatistic statistic) const {
    const auto only_if = [](bool is_defined, double value) {
      return is_defined ? std::optional(value) : std::nullopt;
    };
    switch (statistic) {
      case PairStatistic::kMeanOfX:
        return sum_x / count;
      case PairStatistic::kMeanOfY:
        return sum_y / count;
      case PairStatistic::kSquaresOfX:
        return xx;
      case PairStatistic::kSquaresOfY:
        return yy;
      case PairStatistic::kProducts:
        return xy;
      case PairStatistic::kPopulationCovariance:
        return xy / count;
      case PairStatistic::kSampleCovariance:
        return only_if(count > 1, xy / (count - 1));
      case PairStatistic::kCorrelation:
        return only_if(xx != 0 && yy != 0, xy / std::sqrt(xx * yy));
      case PairStatistic::kDetermination:
        return only_if(xx != 0, yy == 0 ? 1 : xy * xy / (xx * yy));
      case PairStatistic::kSlope:
        return only_if(xx != 0, xy / xx);
      default:
        return only_if(xx != 0, (sum_y - sum_x * xy / xx) / count);
    }
  }
};

}  // namespace

AggregateFunctionPtr MakePairStatistics() {
  std::vector kinds(static_cast<size_t>(PairStatistic::kCount), ValueKind::kFloat64);
  kinds.push_back(ValueKind::kInteger);
  return MakeStateAggregate(PairMoments{}, std::move(kinds));
}

}  // namespace columnar
