#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "executor/compile/input_map.h"
#include "executor/scan/counters.h"
#include "segment/segment_reader.h"
#include "table/table_reader.h"
#include "vector/expression.h"

namespace columnar {

// A segment's block, or a stretch of the tail, as expressions read it.
class BlockBatch final : public Batch, public InputMap {
 public:
  BlockBatch(Relation table, ScanCounters& counters);

  InputId InputOf(const Var* column) override { return AddInput(column->varattno - 1, {}); }
  InputId OutlineInputOf(const Var* column) override {
    return AddInput(column->varattno - 1, {}, true);
  }
  std::optional<InputId> KeyInputOf(const Var* column, JsonPath path) override {
    return AddInput(column->varattno - 1, {path.begin(), path.end()});
  }
  void ClearInputs() { inputs_in_use_ = 0; }
  // The attribute, if the input is a whole column.
  AttrNumber AttributeOf(InputId input) const;

  // Both select no row. The argument must last until the next call of either.
  void SetBlock(SegmentReader& segment, uint32_t block);
  void SetTail(const RowBatch& tail);

  // The rows that are still of interest; others may be left undecoded. After adding to them, call
  // ForgetInputs.
  Selection& selection() { return selection_; }
  void ForgetInputs() { ++generation_; }
  // Also gives up their memory.
  void FreeInputs();
  // Rows that are known to be out of the selection for being deleted.
  Selection& deleted() { return deleted_; }

  const Buffer<RowId>& RowIds();

  uint32_t inputs() const { return inputs_in_use_; }
  // Since this was last asked.
  bool TakeWasRead(InputId id) { return std::exchange(inputs_[id].was_read, false); }
  // On the host, while any thread uses the batch.
  void FetchAhead(InputId id, const SegmentReader& segment, uint32_t block,
                  FetchedBytes& out) const;

  // While they are off, MayContain only notes that a bloom filter could have answered.
  void UseBloomFilters(bool use) { use_bloom_filters_ = use; }
  bool TakeBloomFilterWasWanted() { return std::exchange(bloom_filter_wanted_, false); }

  uint32_t rows() const override { return rows_; }
  const Column& Read(InputId id) override;
  const Column* ReadContaining(InputId id, Needle needle, Selection& rows) override;
  const Column& ReadPart(InputId id, TextPart part) override;
  const JsonValues& ReadJson(InputId id) override;
  std::optional<Zone> ZoneOf(InputId id) override;
  bool MayContain(InputId id, std::span<const uint64_t> hashes) override;
  bool HasOnlyObjects(InputId id) override;

 private:
  struct Input {
    uint32_t column = 0;
    std::vector<std::string> path;
    uint64_t generation = 0;  // when `values` was read
    bool is_outline = false;
    bool was_read = false;
    JsonValues values;
    uint64_t generation_of_part = 0;
    Column part;
  };
  class ReadMeter;

  // Names a column (from 0), or a key of a jsonb column.
  InputId AddInput(int column, std::vector<std::string> path, bool is_outline = false);
  void Start(uint32_t rows);
  void ReadOutdated(const Input& input, Column& out);
  bool IsSelective() const { return selection_.size() * 2 < rows_; }
  // False for the tail, and for a column that is younger than the segment or has changed type.
  bool IsInSegment(const Input& input) const;

  Relation table_;
  std::vector<ColumnType> types_;
  ScanCounters& counters_;
  std::deque<Input> inputs_;  // those past inputs_in_use_ only keep their memory
  uint32_t inputs_in_use_ = 0;

  SegmentReader* segment_ = nullptr;
  uint32_t block_ = 0;
  const RowBatch* tail_ = nullptr;
  uint32_t rows_ = 0;
  uint64_t generation_ = 0;
  Selection selection_;
  Selection deleted_;
  Buffer<RowId> row_ids_;
  Selection candidates_;
  Column documents_;
  bool use_bloom_filters_ = false;
  bool bloom_filter_wanted_ = false;
};

}  // namespace columnar
