#pragma once

#include "engine/operator.h"

namespace columnar {

// An operator that works on each of its input's slices by itself, in whichever lane it comes.
class StreamingOperator : public Operator {
 public:
  StreamingOperator(std::vector<ValueKind> kinds, OperatorPtr&& input)
      : Operator(std::move(kinds)), input_(std::move(input)) {}

  void Prepare() override { input_->Prepare(); }
  unsigned Width() const override { return input_->Width(); }
  bool GivesClusters() const override { return input_->GivesClusters(); }

 protected:
  Operator& input() const { return *input_; }

 private:
  OperatorPtr input_;
};

// Drops rows from a slice, and may leave none.
using Sieve = std::function<void(Slice& slice)>;

// Gives the rows that a lane's sieve leaves. `make_sieve` is called on the host.
OperatorPtr MakeSifting(OperatorPtr input, std::function<Sieve()> make_sieve,
                        bool may_restrict_input);

}  // namespace columnar
