#include "rewrite/states_source.h"

#include <unordered_map>

#include "engine/rows/gather.h"
#include "executor/engine/plan_source.h"
#include "executor/engine/tree_builder.h"
#include "executor/expression_shapes.h"
#include "pg/memory.h"
#include "rewrite/states_node.h"

namespace columnar::rewrite {
namespace {

// What the buckets of one batch come to. Each is tested once, since they recur in every series.
class BucketAnswers {
 public:
  static constexpr uint16_t kNotCovered = UINT16_MAX;

  BucketAnswers(PlanState* node, const Column& axis, ColumnType axis_type)
      : node_(node), axis_(axis), axis_type_(axis_type) {}

  // The place of the row's bucket among the covered ones. Jumps.
  uint16_t PlaceOf(uint16_t row) {
    if (axis_.IsNull(row)) return null_place_ ? *null_place_ : *(null_place_ = Test(row));
    if (IsBytes(axis_.kind)) return Find(by_bytes_, axis_.BytesAt(row), row);
    const bool is_float = IsFloat(axis_.kind);
    return Find(by_number_,
                is_float ? std::bit_cast<int64_t>(axis_.FloatAt(row)) : axis_.IntegerAt(row), row);
  }

  // For each of the node's buckets and cuts that is wanted: its attribute, and its value by place.
  struct Wanted {
    AttrNumber attribute;
    ColumnType type;
    Column values;
  };
  std::vector<Wanted> wanted;

 private:
  template <typename Key>
  uint16_t Find(std::unordered_map<Key, uint16_t>& places, Key key, uint16_t row) {
    if (const auto known = places.find(key); known != places.end()) return known->second;
    const uint16_t place = Test(row);
    places.emplace(key, place);
    return place;
  }

  uint16_t Test(uint16_t row) {
    const bool is_null = axis_.IsNull(row);
    const TupleTableSlot* slot = TestBucket(
        node_, {is_null ? 0 : EntryToDatum(axis_, axis_type_, axis_.EntryOf(row)), is_null});
    if (slot == nullptr) return kNotCovered;
    for (Wanted& column : wanted) {
      const int index = column.attribute - 1;
      slot->tts_isnull[index] ? column.values.AppendNull()
                              : AppendDatum(column.values, column.type, slot->tts_values[index]);
    }
    return covered_++;
  }

  PlanState* node_;
  const Column& axis_;
  ColumnType axis_type_;
  std::unordered_map<int64_t, uint16_t> by_number_;
  std::unordered_map<std::string_view, uint16_t> by_bytes_;
  std::optional<uint16_t> null_place_;
  uint16_t covered_ = 0;
};

// Bytes become a dictionary, which groups more quickly.
void SpreadAnswers(Column& values, const Buffer<uint16_t>& places, Column& out) {
  if (!IsBytes(values.kind) || !values.nulls.empty())
    return GatherRows<uint16_t>(values, places, out);
  out = std::move(values);
  out.codes = places;
  out.rows = places.size();
}

class StatesSource final : public PlanSource {
 public:
  StatesSource(TreeBuilder& builder, PlanState* node, List* columns)
      : PlanSource(builder.context(), node, columns), stored_count_(StoredColumnCount(node)) {
    PlanState* scan = outerPlanState(node);
    const List* given = scan->plan->targetlist;
    WantedColumns wanted;
    const auto add = [&](int attribute) {
      return wanted.Add(pg::Call([&] {
        return AsExpr(
            ColumnVariable(attribute - 1, list_nth_node(TargetEntry, given, attribute - 1)->expr));
      }));
    };
    for (const auto& [attribute, type] : fields())
      inputs_.push_back(attribute <= stored_count_ ? add(attribute) : 0);
    if (list_length(given) > stored_count_) {
      axis_ = add(stored_count_ + 1);
      axis_type_ = ColumnTypeOf(llast_node(TargetEntry, given)->expr);
    }
    states_ = builder.Build(scan, wanted);
  }

  void Prepare() override {
    states_->Prepare();
    stream_ = states_->Open();
  }

 private:
  TupleTableSlot* NextRow() override {
    is_at_states_ = IsReadingStates(node());
    return is_at_states_ ? nullptr : NextStateOrRest(reinterpret_cast<CustomScanState*>(node()));
  }

  bool IsAtColumns() override { return is_at_states_; }

  uint32_t TakeColumns(std::vector<Column>& columns) override {
    Slice slice;
    const bool has_states = stream_->Next(slice);
    if (!pg::Call([&] { return NoteStatesRead(node(), has_states); })) return 0;
    if (axis_) KeepCovered(slice, columns);
    if (slice.rows->empty()) return 0;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (fields()[i].first <= stored_count_)
        GatherRows<uint16_t>(slice.Read(inputs_[i]), *slice.rows, columns[i]);
    }
    return slice.rows->size();
  }

  // Also fills the columns of the query's buckets and cuts.
  void KeepCovered(Slice& slice, std::vector<Column>& columns) {
    BucketAnswers answers(node(), slice.Read(*axis_), axis_type_);
    for (const auto& [attribute, type] : fields()) {
      if (attribute <= stored_count_) continue;
      answers.wanted.push_back({attribute, type, {}});
      answers.wanted.back().values.Reset(type.kind);
    }
    Selection& rows = *slice.rows;
    Buffer<uint16_t> places;
    const pg::ScratchContext scratch;
    pg::Call([&] {
      for (const uint16_t row : rows) {
        const uint16_t place = answers.PlaceOf(row);
        if (place == BucketAnswers::kNotCovered) continue;
        rows[places.size()] = row;
        places.push_back(place);
      }
    });
    rows.resize(places.size());
    auto answer = answers.wanted.begin();
    for (size_t i = 0; i < columns.size() && !rows.empty(); ++i) {
      if (fields()[i].first > stored_count_) SpreadAnswers((answer++)->values, places, columns[i]);
    }
  }

  int stored_count_;
  std::vector<InputId> inputs_;  // of `states_`, for each column that is stored
  std::optional<InputId> axis_;
  ColumnType axis_type_;
  OperatorPtr states_;
  StreamPtr stream_;
  bool is_at_states_ = false;
};

}  // namespace

OperatorPtr MakeStatesSource(TreeBuilder& builder, PlanState* node, List* columns) {
  return std::make_unique<StatesSource>(builder, node, columns);
}

}  // namespace columnar::rewrite
