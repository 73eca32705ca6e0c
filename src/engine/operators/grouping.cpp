// Each grouping set has an Aggregation. For DISTINCT, another groups by the set's keys and the
// argument, and its groups then become rows of the first.

#include "engine/operators/grouping.h"

#include "engine/aggregates/functions.h"
#include "engine/grouping/aggregation.h"
#include "engine/operators/concatenation.h"
#include "engine/operators/projection.h"
#include "vector/kernels/leaves.h"

namespace columnar {
namespace {

struct AggregationPlan {
  std::vector<InputId> keys;
  GroupLayout layout;
  std::vector<Aggregation::Feed> feeds;  // from the input
  std::unique_ptr<Aggregation> aggregation;
};

struct DistinctPlan : AggregationPlan {
  std::optional<InputId> filter;
  std::vector<Aggregation::Feed> onward;  // from its groups to the set's

  // Its column for a function of the input's columns.
  InputId ColumnOf(AggregateFunctionPtr function, std::vector<InputId> arguments) {
    const auto known = std::ranges::find(feeds, arguments, &Aggregation::Feed::arguments);
    const size_t place = known - feeds.begin();
    if (known == feeds.end()) {
      feeds.push_back({place, std::move(arguments), std::nullopt});
      layout.functions.push_back(std::move(function));
    }
    return keys.size() + place;
  }
};

struct SetPlan : AggregationPlan {
  std::vector<DistinctPlan> distincts;

  // Whether the input must reach it directly, if only to make its groups.
  bool needs_input() const {
    return !feeds.empty() || std::ranges::all_of(distincts, [](const DistinctPlan& plan) {
      return plan.filter.has_value();
    });
  }
};

std::vector<ValueKind> GroupedKinds(const Operator& input, const GroupingSpec& spec) {
  std::vector<ValueKind> kinds = KindsAt(input.kinds(), spec.keys);
  kinds.push_back(ValueKind::kInteger);
  for (const AggregateCall& call : spec.calls)
    std::ranges::copy(call.function->result_kinds, std::back_inserter(kinds));
  return kinds;
}

class Grouping final : public Operator {
 public:
  Grouping(const EngineContext& context, OperatorUsage& usage, OperatorPtr input, GroupingSpec spec)
      : Operator(GroupedKinds(*input, spec)),
        context_(context),
        usage_(usage),
        input_(std::move(input)),
        spec_(std::move(spec)) {}

  void Prepare() override {
    std::vector<SetPlan> sets(spec_.sets.size());
    for (size_t i = 0; i < sets.size(); ++i) PlanSet(spec_.sets[i], sets[i]);
    ShareMemory(sets);
    std::vector<Selection> passed(context_.team.lanes());
    Drain(context_, *input_, [&](unsigned lane, Slice& slice) {
      for (const SetPlan& set : sets) AddToSet(set, lane, slice, passed[lane]);
    });
    input_.reset();

    std::vector<OperatorPtr> results;
    size_t bytes = 0;
    for (size_t i = 0; i < sets.size(); ++i) {
      SetPlan& set = sets[i];
      const std::vector<InputId> keys = FirstInputs(set.keys.size());
      for (DistinctPlan& distinct : set.distincts) {
        Drain(context_, *distinct.aggregation, [&](unsigned lane, Slice& slice) {
          set.aggregation->Add(lane, slice, keys, distinct.onward);
        });
        bytes += distinct.aggregation->PeakBytes();
        distinct.aggregation.reset();
      }
      aggregations_.push_back(set.aggregation.get());
      results.push_back(WithAllKeys(i, std::move(set.aggregation)));
    }
    results_ = MakeConcatenation(context_, kinds(), std::move(results));
    results_->Prepare();
    for (const Aggregation* aggregation : aggregations_) bytes += aggregation->PeakBytes();
    usage_.NoteMemory(bytes);
  }

  unsigned Width() const override { return results_->Width(); }
  StreamPtr Open() override { return results_->Open(); }

 private:
  void PlanSet(const std::vector<size_t>& places, SetPlan& set) const {
    for (const size_t place : places) set.keys.push_back(spec_.keys[place]);
    set.layout.key_kinds = KindsAt(input_->kinds(), set.keys);
    for (const AggregateCall& call : spec_.calls) {
      const size_t function = set.layout.functions.size();
      set.layout.functions.push_back(call.function);
      if (call.distinct_keys.empty()) {
        set.feeds.push_back({function, call.arguments, call.filter});
        continue;
      }
      DistinctPlan& distinct = DistinctFor(set, call.distinct_keys, call.filter);
      Aggregation::Feed& feed = distinct.onward.emplace_back();
      feed.function = function;
      for (const InputId argument : call.arguments) {
        feed.arguments.push_back(
            argument == call.distinct_keys[0]
                ? set.keys.size()
                : distinct.ColumnOf(MakeAnyValue(input_->kinds()[argument]), {argument}));
      }
      if (call.takes_counts) feed.arguments.push_back(distinct.ColumnOf(MakeCount(), {}));
    }
  }

  DistinctPlan& DistinctFor(SetPlan& set, const std::vector<InputId>& own_keys,
                            std::optional<InputId> filter) const {
    std::vector<InputId> keys = set.keys;
    std::ranges::copy(own_keys, std::back_inserter(keys));
    for (DistinctPlan& known : set.distincts) {
      if (known.keys == keys && known.filter == filter) return known;
    }
    DistinctPlan& distinct = set.distincts.emplace_back();
    distinct.keys = std::move(keys);
    distinct.layout.key_kinds = KindsAt(input_->kinds(), distinct.keys);
    distinct.filter = filter;
    return distinct;
  }

  // Half of it equally, and half by the groups that each is expected to have.
  void ShareMemory(std::vector<SetPlan>& sets) const {
    std::vector<std::pair<AggregationPlan*, double>> plans;
    for (SetPlan& set : sets) {
      plans.emplace_back(&set, set.keys.empty() ? 1 : std::max(spec_.expected_groups, 1.0));
      for (DistinctPlan& distinct : set.distincts)
        plans.emplace_back(&distinct, std::max(spec_.expected_rows, 1.0));
    }
    double all_groups = 0;
    for (const auto& [plan, groups] : plans) all_groups += groups;
    for (const auto& [plan, groups] : plans) {
      const double share = (1 / static_cast<double>(plans.size()) + groups / all_groups) / 2;
      // Estimates of groups are often far too low, and those of rows less so.
      const Aggregation::Shape shape = {
          static_cast<size_t>(static_cast<double>(context_.hash_bytes) * share),
          std::max(groups, spec_.expected_rows / 2)};
      plan->aggregation = std::make_unique<Aggregation>(context_, usage_, plan->layout, shape);
    }
  }

  static void AddToSet(const SetPlan& set, unsigned lane, const Slice& slice, Selection& passed) {
    if (set.needs_input()) set.aggregation->Add(lane, slice, set.keys, set.feeds);
    for (const DistinctPlan& distinct : set.distincts) {
      Slice rows = slice;
      if (distinct.filter) {
        Assign(*slice.rows, passed);
        KeepTrue(slice.Read(*distinct.filter), passed);
        rows.rows = &passed;
      }
      if (!rows.rows->empty()) distinct.aggregation->Add(lane, rows, distinct.keys, distinct.feeds);
    }
  }

  OperatorPtr WithAllKeys(size_t number, OperatorPtr groups) const {
    const auto compile = [this, number] {
      const std::vector<size_t>& set = spec_.sets[number];
      const size_t keys = spec_.keys.size();
      std::vector<ExpressionPtr> columns(kinds().size());
      for (size_t i = 0; i < set.size(); ++i) columns[set[i]] = MakeColumnInput(i);
      for (size_t i = keys + 1; i < columns.size(); ++i)
        columns[i] = MakeColumnInput(i - keys - 1 + set.size());
      for (size_t i = 0; i <= keys; ++i) {
        if (columns[i]) continue;
        Column constant;
        constant.Reset(kinds()[i]);
        i == keys ? constant.AppendInteger(static_cast<int64_t>(number)) : constant.AppendNull();
        columns[i] = MakeConstant(std::move(constant));
      }
      return columns;
    };
    return MakeProjection(std::move(groups), {kinds(), compile, {}});
  }

  const EngineContext& context_;
  OperatorUsage& usage_;
  OperatorPtr input_;
  GroupingSpec spec_;
  std::vector<const Aggregation*> aggregations_;
  OperatorPtr results_;
};

}  // namespace

OperatorPtr MakeGrouping(const EngineContext& context, OperatorUsage& usage, OperatorPtr input,
                         GroupingSpec spec) {
  return std::make_unique<Grouping>(context, usage, std::move(input), std::move(spec));
}

}  // namespace columnar
