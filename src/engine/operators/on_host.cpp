#include "engine/operators/on_host.h"

#include "engine/feeder.h"
#include "engine/operators/streaming.h"
#include "engine/rows/gather.h"

namespace columnar {
namespace {

class OnHost final : public StreamingOperator {
 public:
  explicit OnHost(OperatorPtr input)
      : StreamingOperator(input->kinds(), std::move(input)),
        feeder_([this](FedRows& task) { return Copy(task); }, 1) {}

  unsigned Width() const override { return 1; }
  bool GivesClusters() const override { return false; }
  StreamPtr Open() override { return std::make_unique<FedStream>(feeder_); }

 private:
  bool Copy(FedRows& task) {
    if (!stream_) stream_ = input().Open();
    Slice slice;
    if (!stream_->Next(slice)) return false;
    task.batch.columns.resize(kinds().size());
    for (InputId i = 0; i < kinds().size(); ++i)
      GatherRows<uint16_t>(slice.Read(i), *slice.rows, task.batch.columns[i]);
    task.rows = slice.rows->size();
    task.sequence = slice.sequence;
    return true;
  }

  StreamPtr stream_;
  Feeder<FedRows> feeder_;
};

}  // namespace

OperatorPtr MakeOnHost(OperatorPtr input) { return std::make_unique<OnHost>(std::move(input)); }

}  // namespace columnar
