#pragma once

#include "engine/aggregates/accumulating_function.h"
#include "engine/aggregates/value_list.h"

namespace columnar {

// What is common to the aggregates that keep a ValueList for each group.
class ListAccumulator : public Accumulator {
 public:
  explicit ListAccumulator(const ValueSpace& space) : store_(space) {}

  void Grow(uint32_t groups) final { lists_.resize(std::max<size_t>(groups, lists_.size())); }
  void Export(GroupId first, uint32_t count, std::span<Column> states) final;
  void Merge(std::span<const Column> states, const GroupedRows& grouped) final;

  size_t MemoryBytes() const final { return lists_.size() * sizeof(ValueList) + heap_bytes_; }
  size_t KeptBytes() const final { return store_.MemoryBytes(); }
  void Clear() final {
    lists_.clear();
    heap_bytes_ = 0;
  }

 protected:
  // For that many more bytes in `list.open`.
  void MakeRoom(ValueList& list, size_t bytes);

  std::vector<ValueList> lists_;

 private:
  PieceStore store_;
  size_t heap_bytes_ = 0;
};

std::shared_ptr<AggregateFunction> MakeListFunction(std::vector<ValueKind> result_kinds,
                                                    AccumulatingFunction::Factory factory);

}  // namespace columnar
