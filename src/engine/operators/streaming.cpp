#include "engine/operators/streaming.h"

#include "base/cancel.h"

namespace columnar {
namespace {

class SiftedStream final : public Stream {
 public:
  SiftedStream(StreamPtr input, Sieve sieve) : input_(std::move(input)), sieve_(std::move(sieve)) {}

  bool Next(Slice& slice) override {
    while (input_->Next(slice)) {
      sieve_(slice);
      if (!slice.rows->empty()) return true;
      CheckForCancel();
      Team::ServeHelpers();
    }
    return false;
  }

 private:
  StreamPtr input_;
  Sieve sieve_;
};

class Sifting final : public StreamingOperator {
 public:
  Sifting(OperatorPtr input, std::function<Sieve()> make_sieve, bool may_restrict_input)
      : StreamingOperator(input->kinds(), std::move(input)),
        make_sieve_(std::move(make_sieve)),
        may_restrict_input_(may_restrict_input) {}

  void Restrict(std::span<const InputId> keys, const KeyFilter& filter) override {
    if (may_restrict_input_) input().Restrict(keys, filter);
  }
  StreamPtr Open() override {
    return std::make_unique<SiftedStream>(input().Open(), make_sieve_());
  }

 private:
  std::function<Sieve()> make_sieve_;
  bool may_restrict_input_;
};

}  // namespace

OperatorPtr MakeSifting(OperatorPtr input, std::function<Sieve()> make_sieve,
                        bool may_restrict_input) {
  return std::make_unique<Sifting>(std::move(input), std::move(make_sieve), may_restrict_input);
}

}  // namespace columnar
