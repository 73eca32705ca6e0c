#include "engine/operators/concatenation.h"

#include "base/host_thread.h"

namespace columnar {
namespace {

class ConcatenatedStream final : public Stream {
 public:
  explicit ConcatenatedStream(const std::vector<OperatorPtr>& inputs) : inputs_(inputs) {}

  bool Next(Slice& slice) override {
    // Of a thousand partitions, only the one being read should hold memory.
    while (!current_ || !current_->Next(slice)) {
      if (next_ == inputs_.size()) return false;
      RunOnHost([this] {
        current_.reset();
        current_ = inputs_[next_++]->Open();
      });
    }
    constexpr int kSequenceBits = 48;
    slice.sequence += uint64_t{next_} << kSequenceBits;
    return true;
  }

 private:
  const std::vector<OperatorPtr>& inputs_;
  size_t next_ = 0;
  StreamPtr current_;
};

class Concatenation final : public Operator {
 public:
  Concatenation(unsigned lanes, std::vector<ValueKind> kinds, std::vector<OperatorPtr> inputs)
      : Operator(std::move(kinds)), lanes_(lanes), inputs_(std::move(inputs)) {}

  void Restrict(std::span<const InputId> keys, const KeyFilter& filter) override {
    for (const OperatorPtr& input : inputs_) input->Restrict(keys, filter);
  }
  void Prepare() override {
    for (const OperatorPtr& input : inputs_) input->Prepare();
  }
  unsigned Width() const override {
    // Many inputs are worth sharing even if each alone is not.
    constexpr size_t kSmallInputsOfLane = 8;
    size_t width = std::max<size_t>(inputs_.size() / kSmallInputsOfLane, 1);
    for (size_t i = 0; i < inputs_.size() && width < lanes_; ++i) width += inputs_[i]->Width() - 1;
    return std::min<size_t>(width, lanes_);
  }
  StreamPtr Open() override { return std::make_unique<ConcatenatedStream>(inputs_); }

 private:
  unsigned lanes_;
  std::vector<OperatorPtr> inputs_;
};

}  // namespace

OperatorPtr MakeConcatenation(const EngineContext& context, std::vector<ValueKind> kinds,
                              std::vector<OperatorPtr> inputs) {
  if (inputs.size() == 1) return std::move(inputs[0]);
  return std::make_unique<Concatenation>(context.team.lanes(), std::move(kinds), std::move(inputs));
}

}  // namespace columnar
