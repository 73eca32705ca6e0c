#include <bit>
#include <cmath>

#include "base/byte_writer.h"
#include "base/error.h"
#include "engine/aggregates/functions.h"
#include "engine/aggregates/list_accumulator.h"
#include "engine/aggregates/rank_selection.h"

namespace columnar {
namespace {

// Its own inverse. It orders -0 before 0, which is one of the orders that equal values may have.
int64_t OrderedBits(int64_t bits) { return bits ^ ((bits >> 63) & INT64_MAX); }

struct PercentileSpec {
  ValueKind kind;
  OrderKey order;
  bool has_key;
  std::vector<Percentile> wanted;
};

class PercentileAccumulator final : public ListAccumulator {
 public:
  PercentileAccumulator(const PercentileSpec& spec, const ValueSpace& space)
      : ListAccumulator(space),
        spec_(spec),
        flip_(spec.order.descending ? -1 : 0),
        selection_space_{space.spill, space.usage, space.lane, space.memory_bytes / 4} {}

  void Add(Batch& batch, std::span<const InputId> arguments, const GroupedRows& grouped) override {
    const Column& values = batch.Read(arguments[0]);
    const GroupedRows present = grouped.Narrow(PresentRows(values, grouped.rows, present_), runs_);
    if (spec_.has_key) return AddKeyed(values, batch.Read(arguments[1]), present);
    words_.resize(values.rows);
    for (const uint16_t row : present.rows) words_[row] = WordOf(values, row);
    present.ForEachRun([this, words = words_.data()](GroupId group, Rows rows) {
      ValueList& list = lists_[group];
      if (list.open.size() + rows.size() * sizeof(int64_t) > list.open.capacity()) [[unlikely]] {
        MakeRoom(list, rows.size() * sizeof(int64_t));
      }
      char* out = ByteWriter(list.open).Extend(rows.size() * sizeof(int64_t));
      for (size_t i = 0; i < rows.size(); ++i)
        std::memcpy(out + i * sizeof(int64_t), &words[rows[i]], sizeof(int64_t));
      list.count += rows.size();
    });
  }

  void Finish(GroupId first, uint32_t count, unsigned result, Column& out) override {
    using Part = Percentile::Part;
    const auto [fraction, part] = spec_.wanted[result];
    if (std::isnan(fraction) || fraction < 0 || fraction > 1) {
      throw Error(sqlstate::kNumericValueOutOfRange,
                  Format("percentile value %g is not between 0 and 1", fraction));
    }
    for (const ValueList& list : std::span(lists_).subspan(first, count)) {
      const auto rows = static_cast<double>(list.count);
      const double place = fraction * (rows - 1);
      const double proportion = place - std::floor(place);
      if (list.count == 0) {
        out.AppendNull();
      } else if (part == Part::kProportion) {
        out.AppendFloat(proportion);
      } else if (part == Part::kInterpolated) {
        const double lower = NumberAt(list, std::floor(place));
        out.AppendFloat(proportion == 0
                            ? lower
                            : lower + proportion * (NumberAt(list, std::ceil(place)) - lower));
      } else {
        AppendValue(list,
                    part == Part::kLower   ? std::floor(place)
                    : part == Part::kUpper ? std::ceil(place)
                                           : std::max(std::ceil(fraction * rows) - 1, 0.0),
                    out);
      }
    }
  }

 private:
  int64_t WordOf(const Column& values, uint32_t row) const {
    if (!IsFloat(values.kind)) return values.IntegerAt(row) ^ flip_;
    const double value = values.FloatAt(row);
    return (std::isnan(value) ? INT64_MAX : OrderedBits(std::bit_cast<int64_t>(value))) ^ flip_;
  }

  void AddKeyed(const Column& values, const Column& keys, const GroupedRows& grouped) {
    constexpr size_t kSizesBytes = 10;
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      ValueList& list = lists_[group];
      for (const uint16_t row : rows) {
        const std::string_view key = BytesOfValue(keys, row);
        const std::string_view value =
            &values == &keys ? std::string_view() : BytesOfValue(values, row);
        MakeRoom(list, key.size() + value.size() + kSizesBytes);
        ByteWriter out(list.open);
        out.Sized(key);
        out.Sized(value);
        ++list.count;
      }
    });
  }

  double NumberAt(const ValueList& list, double rank) const {
    const int64_t word = SelectInteger(list, static_cast<uint64_t>(rank), selection_space_) ^ flip_;
    if (!IsFloat(spec_.kind)) return static_cast<double>(word);
    return word == INT64_MAX ? NAN : std::bit_cast<double>(OrderedBits(word));
  }

  void AppendValue(const ValueList& list, double rank, Column& out) const {
    const auto place = static_cast<uint64_t>(rank);
    if (spec_.has_key) {
      AppendValueBytes(
          SelectKeyed(list, place, HeldKeyOrder(spec_.order, spec_.kind), selection_space_), out);
      CheckRoomFor(out, 0);
    } else if (IsFloat(spec_.kind)) {
      out.AppendFloat(NumberAt(list, rank));
    } else {
      out.AppendInteger(SelectInteger(list, place, selection_space_) ^ flip_);
    }
  }

  const PercentileSpec& spec_;
  int64_t flip_;
  ValueSpace selection_space_;
  Selection present_;
  Buffer<GroupRun> runs_;
  Buffer<int64_t> words_;
};

}  // namespace

AggregateFunctionPtr MakePercentiles(ValueKind kind, const OrderKey& order, bool has_key,
                                     std::vector<Percentile> wanted) {
  std::vector<ValueKind> results;
  results.reserve(wanted.size());
  for (const Percentile& one : wanted) {
    results.push_back(one.part >= Percentile::Part::kProportion ? ValueKind::kFloat64 : kind);
  }
  auto function = MakeListFunction(
      std::move(results),
      [spec = PercentileSpec{kind, order, has_key, std::move(wanted)}](const ValueSpace& space) {
        return std::make_unique<PercentileAccumulator>(spec, space);
      });
  function->collator = order.collator;
  return function;
}

}  // namespace columnar
