#include "views/read/state_source.h"

#include "executor/engine/plan_source.h"
#include "executor/engine/tree_builder.h"
#include "views/packs/open_pack.h"
#include "views/read/state_scan.h"

namespace columnar::views {
namespace {

class StateSource final : public PlanSource {
 public:
  using PlanSource::PlanSource;

 private:
  TupleTableSlot* NextRow() override {
    CHECK_FOR_INTERRUPTS();
    return row_ = NextState(reinterpret_cast<ScanState*>(node()));
  }

  bool IsAtColumns() override {
    pack_ = TupIsNull(row_) ? nullptr : TakeWholePack(node());
    return pack_ != nullptr;
  }

  uint32_t TakeColumns(std::vector<Column>& columns) override {
    for (size_t i = 0; i < columns.size(); ++i) {
      const int column = fields()[i].first - StateLayout::kKindColumn - 1;
      if (column >= 0) {
        columns[i] = pack_->Take(column, columns[i].kind);
        continue;
      }
      columns[i].rows = pack_->size();
      columns[i].integers.assign(pack_->size(), DatumGetInt16(row_->tts_values[0]));
    }
    return pack_->size();
  }

  TupleTableSlot* row_ = nullptr;
  OpenPack* pack_ = nullptr;
};

}  // namespace

OperatorPtr MakeStateSource(TreeBuilder& builder, PlanState* node, List* columns) {
  return std::make_unique<StateSource>(builder.context(), node, columns);
}

}  // namespace columnar::views
