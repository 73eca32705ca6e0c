#include "engine/operators/projection.h"

#include "engine/operators/streaming.h"

namespace columnar {
namespace {

class ProjectedStream final : public Stream {
 public:
  ProjectedStream(StreamPtr input, std::vector<ExpressionPtr> columns)
      : input_(std::move(input)), batch_(std::move(columns)) {}

  bool Next(Slice& slice) override {
    if (!input_->Next(slice)) return false;
    batch_.Project(slice);
    return true;
  }

 private:
  StreamPtr input_;
  ProjectedBatch batch_;
};

class Projection final : public StreamingOperator {
 public:
  Projection(OperatorPtr input, ProjectionSpec spec)
      : StreamingOperator(spec.kinds, std::move(input)), spec_(std::move(spec)) {}

  void Restrict(std::span<const InputId> keys, const KeyFilter& filter) override {
    std::vector<InputId> copied;
    for (const InputId key : keys) {
      const std::optional<InputId> source = spec_.copied[key];
      if (!source) return;
      copied.push_back(*source);
    }
    input().Restrict(copied, filter);
  }
  StreamPtr Open() override {
    return std::make_unique<ProjectedStream>(input().Open(), spec_.compile());
  }

 private:
  ProjectionSpec spec_;
};

}  // namespace

OperatorPtr MakeProjection(OperatorPtr input, ProjectionSpec spec) {
  return std::make_unique<Projection>(std::move(input), std::move(spec));
}

OperatorPtr MakeFilter(OperatorPtr input, std::function<std::vector<PredicatePtr>()> compile) {
  const auto make_sieve = [compile = std::move(compile)]() -> Sieve {
    return [conditions = std::make_shared<std::vector<PredicatePtr>>(compile())](Slice& slice) {
      for (const PredicatePtr& condition : *conditions) {
        if (!slice.rows->empty()) condition->Select(*slice.batch, true, *slice.rows);
      }
    };
  };
  return MakeSifting(std::move(input), make_sieve, true);
}

}  // namespace columnar
