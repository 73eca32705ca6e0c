#pragma once

#include "engine/grouping/group_states.h"

namespace columnar {

// Groups by one list of keys. Each lane has a table of its own, and empties it into shared
// partitions when it is full or of no use. Each partition is then finished by one lane. As an
// operator, it gives GroupLayout::ResultKinds once it has been filled.
class Aggregation final : public Operator {
 public:
  struct Shape {
    size_t memory_bytes = 0;
    double expected_groups = 0;
  };
  // Rows for one of the functions.
  struct Feed {
    size_t function = 0;
    std::vector<InputId> arguments;
    std::optional<InputId> filter;  // a boolean
  };

  Aggregation(const EngineContext& context, OperatorUsage& usage, GroupLayout layout, Shape shape);
  ~Aggregation() override;

  void Add(unsigned lane, const Slice& slice, std::span<const InputId> keys,
           std::span<const Feed> feeds);
  size_t PeakBytes() const;

  void Prepare() override;
  unsigned Width() const override { return width_; }
  StreamPtr Open() override;

 private:
  class GroupStream;
  struct Lane;

  ValueSpace SpaceOf(unsigned lane, size_t bytes) const;
  static void AddRows(Lane& own, const Slice& slice, Rows rows, std::span<const InputId> keys,
                      std::span<const Feed> feeds);
  bool IsOfNoUse(const GroupStates& states) const;
  RowStore& Partitions(const GroupStates& sample);

  const EngineContext& context_;
  OperatorUsage& usage_;
  GroupLayout layout_;
  double expected_groups_;
  size_t value_keepers_;  // functions that keep values
  size_t lane_bytes_;     // for each of a lane's table and its share of the partitions
  std::vector<Lane> lanes_;
  std::mutex mutex_;  // guards the making of partitions_
  std::shared_ptr<RowStore> partitions_;
  GroupStates* whole_ = nullptr;  // if one table has every group
  unsigned width_ = 1;
  unsigned streams_ = 0;
  std::atomic<uint32_t> next_ = 0;  // partition, or how many streams have asked for whole_
};

// Keeps the rows for which a boolean is true.
void KeepTrue(const Column& booleans, Selection& rows);

}  // namespace columnar
