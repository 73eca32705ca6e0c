// Merges the serialised states of first, or of last, as functions/first_last.cpp does.

#include <string>

#include "engine/aggregates/own_functions.h"
#include "engine/aggregates/state_aggregate.h"

namespace columnar {
namespace {

class MergedTimedState {
 public:
  using Value = std::string_view;

  explicit MergedTimedState(bool keeps_last) : keeps_last_(keeps_last) {}

  void Add(std::string_view state) {
    if (Displaces(Parts(state))) kept_ = state;
  }
  void Merge(const MergedTimedState& later) {
    if (!later.kept_.empty()) Add(later.kept_);
  }
  void Finish(unsigned /*result*/, Column& out) const {
    kept_.empty() ? out.AppendNull() : out.AppendBytes(kept_);
  }

  void Save(ByteWriter& out) const { out.Bytes(kept_); }
  void Load(ByteReader& in) { kept_ = in.Bytes(in.remaining()); }
  size_t HeapBytes() const { return kept_.capacity(); }

 private:
  struct Parts {
    explicit Parts(std::string_view state) {
      PackedReader reader(state, PackedKind::kTimedValue);
      time = static_cast<int64_t>(reader.Fixed());
      is_null = reader.Byte() != 0;
      value = reader.Bytes(reader.remaining());
    }

    int64_t time;
    bool is_null;
    std::string_view value;
  };

  bool Displaces(const Parts& offered) const {
    if (kept_.empty()) return true;
    const Parts kept(kept_);
    if (offered.time != kept.time) return (offered.time > kept.time) == keeps_last_;
    if (offered.is_null || kept.is_null) return !offered.is_null;
    return keeps_last_ ? offered.value > kept.value : offered.value < kept.value;
  }

  bool keeps_last_;
  std::string kept_;
};

}  // namespace

AggregateFunctionPtr MakeTimedStateMerger(bool keeps_last) {
  return MakeStateAggregate(MergedTimedState(keeps_last), {ValueKind::kBytes});
}

}  // namespace columnar
