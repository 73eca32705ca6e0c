#include "engine/result_reader.h"

#include "base/cancel.h"
#include "engine/rows/gather.h"

namespace columnar {

ResultReader::ResultReader(const EngineContext& context, Operator& source)
    : context_(context), inputs_(FirstInputs(source.kinds().size())) {
  source.Prepare();
  const unsigned width = std::min(source.Width(), context.team.lanes());
  while (streams_.size() < width) streams_.push_back(source.Open());
  has_ended_.assign(width, 0);
}

bool ResultReader::Next(Slice& slice) {
  CheckForCancel();
  if (streams_.size() == 1) return streams_[0]->Next(slice);
  if (copies_.empty() && std::ranges::count(has_ended_, 0) > 0) RunRound();
  if (copies_.empty()) return false;
  batch_.columns = std::move(copies_.back().columns);
  batch_.Offer(copies_.back().rows, copies_.back().sequence, slice);
  copies_.pop_back();
  return true;
}

void ResultReader::RunRound() {
  constexpr size_t kLeastRoundBytes = size_t{16} << 10;
  constexpr size_t kMostBytesOfLane = size_t{2} << 20;
  std::mutex mutex;
  std::atomic<size_t> bytes = 0;
  context_.team.Run([&](unsigned lane) {
    while (lane < streams_.size() && has_ended_[lane] == 0 && bytes < round_bytes_) {
      CheckForCancel();
      Team::ServeHelpers();
      Slice slice;
      if (!streams_[lane]->Next(slice)) {
        has_ended_[lane] = 1;
        break;
      }
      Copy copy = {slice.sequence, static_cast<uint32_t>(slice.rows->size()),
                   std::vector<Column>(inputs_.size())};
      for (const InputId input : inputs_)
        GatherRows<uint16_t>(slice.Read(input), *slice.rows, copy.columns[input]);
      bytes += sizeof copy + inputs_.size() * sizeof(Column) + BytesOfColumns(copy.columns);
      const std::lock_guard lock(mutex);
      copies_.push_back(std::move(copy));
    }
  });
  std::ranges::stable_sort(copies_, {}, &Copy::sequence);
  std::ranges::reverse(copies_);
  round_bytes_ = std::min({std::max(round_bytes_ * 4, kLeastRoundBytes),
                           kMostBytesOfLane * streams_.size(), context_.sort_bytes});
}

}  // namespace columnar
