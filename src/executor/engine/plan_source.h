#pragma once

#include "engine/feeder.h"
#include "table/column_type.h"

namespace columnar {

// The rows of a node that PostgreSQL runs, on the host.
class PlanSource : public Operator {
 public:
  // `columns` are Vars that number the node's target list.
  PlanSource(const EngineContext& context, PlanState* node, List* columns);

  void Prepare() override {}
  unsigned Width() const final;
  StreamPtr Open() final { return std::make_unique<FedStream>(feeder_); }

 protected:
  // These two may jump. Null at the end.
  virtual TupleTableSlot* NextRow() { return ExecProcNode(node_); }
  // For a node that has some of its rows as columns: whether the row just given stands for those.
  virtual bool IsAtColumns() { return false; }
  // Then this takes their place. It throws rather than jumps, and may give no rows.
  virtual uint32_t TakeColumns(std::vector<Column>& /*columns*/) { return 0; }

  PlanState* node() const { return node_; }
  const std::vector<std::pair<AttrNumber, ColumnType>>& fields() const { return fields_; }

 private:
  bool Feed(FedRows& task);
  bool Collect(FedRows& task);

  const EngineContext& context_;
  PlanState* node_;
  std::vector<std::pair<AttrNumber, ColumnType>> fields_;
  Feeder<FedRows> feeder_;
  std::optional<FedRows> first_;
  uint64_t sequence_ = 0;
  bool has_ended_ = false;
  bool is_at_columns_ = false;
};

}  // namespace columnar
