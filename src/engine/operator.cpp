#include "engine/operator.h"

#include <numeric>

#include "base/cancel.h"

namespace columnar {

void Drain(const EngineContext& context, Operator& source,
           const std::function<void(unsigned, Slice&)>& sink) {
  source.Prepare();
  const unsigned width = std::min(source.Width(), context.team.lanes());
  std::vector<StreamPtr> streams;
  streams.push_back(source.Open());
  const auto take_slice = [&](unsigned lane) {
    CheckForCancel();
    Team::ServeHelpers();
    Slice slice;
    if (!streams[lane]->Next(slice)) return false;
    sink(lane, slice);
    return true;
  };
  if (width == 1) {
    while (take_slice(0)) {
    }
    return;
  }
  while (streams.size() < width) streams.push_back(source.Open());
  context.team.Run([&](unsigned lane) {
    while (lane < width && take_slice(lane)) {
    }
  });
}

std::vector<const Column*> ReadColumns(Batch& batch, std::span<const InputId> inputs) {
  std::vector<const Column*> columns(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) columns[i] = &batch.Read(inputs[i]);
  return columns;
}

std::vector<ValueKind> KindsAt(std::span<const ValueKind> kinds, std::span<const InputId> inputs) {
  std::vector<ValueKind> chosen(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) chosen[i] = kinds[inputs[i]];
  return chosen;
}

std::vector<InputId> FirstInputs(size_t count) {
  std::vector<InputId> inputs(count);
  std::iota(inputs.begin(), inputs.end(), 0);
  return inputs;
}

}  // namespace columnar
