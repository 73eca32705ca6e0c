#include "table/window_packing.h"

#include <algorithm>

#include "base/assertion.h"
#include "base/error.h"

namespace columnar {
namespace {

constexpr size_t kMostWindowCells = size_t{1} << 17;
constexpr double kWeightOfFullWindow = 0.125;

}  // namespace

int64_t WindowPacking::CellOf(int64_t window) const {
  return window == TimeWindows::kTimeless ? window : (window - border_.value_or(0)) >> shift_;
}

void WindowPacking::Coarsen() {
  std::map<int64_t, Cell> wider;
  for (const auto& [number, cell] : cells_) {
    wider[number == TimeWindows::kTimeless ? number : number >> 1].weight += cell.weight;
  }
  cells_.swap(wider);
  ++shift_;
}

void WindowPacking::Add(int64_t window, double weight) {
  cells_[CellOf(window)].weight += weight;
  while (cells_.size() > kMostWindowCells) Coarsen();
}

void WindowPacking::Add(const TimeWindows& windows, const RowBatch& batch) {
  if (batch.rows() == 0) return;
  const double weight = WeightOf(batch.rows(), static_cast<double>(batch.MemoryBytes()));
  if (windows.column() == InvalidAttrNumber) return Add(TimeWindows::kTimeless, weight);
  ForEachWindowStretch(windows, batch.columns[windows.column() - 1],
                       [&](int64_t window, uint32_t first, uint32_t end) {
                         Add(window, weight * (end - first) / batch.rows());
                       });
}

void WindowPacking::Pack(SparseWindows sparse) {
  size_t sparse_count = 0;
  double sparse_weight = 0;
  for (const auto& [number, cell] : cells_) {
    if (cell.weight >= 1) continue;
    sparse_count += 1;
    sparse_weight += cell.weight;
  }
  const bool are_full =
      static_cast<double>(sparse_count) <= 2 + sparse_weight / kWeightOfFullWindow;
  const bool stay_apart = sparse != SparseWindows::kPack && sparse_count <= kFewWindows &&
                          (sparse == SparseWindows::kKeepFew || are_full);

  Cell open_pack = {kPackWeight, 0};
  bool is_before_border = border_.has_value();
  for (auto& [number, cell] : cells_) {
    if (is_before_border && number >= 0) {
      is_before_border = false;
      open_pack.weight = kPackWeight;
    }
    if (stay_apart || cell.weight >= 1) {
      cell.pack = packs_++;
      continue;
    }
    if (open_pack.weight >= kPackWeight) open_pack = {0, packs_++};
    open_pack.weight += cell.weight;
    cell.pack = open_pack.pack;
  }
}

size_t WindowPacking::PackOf(int64_t window) const {
  COLUMNAR_ASSERT(packs_ > 0);
  const auto cell = cells_.find(CellOf(window));
  if (cell == cells_.end()) {
    throw Error(ERRCODE_DATA_CORRUPTED, "a segment of a columnar table misstates its times");
  }
  return cell->second.pack;
}

}  // namespace columnar
