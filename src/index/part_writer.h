#pragma once

#include "index/part_store.h"
#include "segment/json_path.h"
#include "storage/blob_store.h"
#include "table/table_reader.h"
#include "text/part/part_builder.h"

namespace columnar {

// Writes one segment's part for one key of an index. It throws rather than jumps.
class PartWriter {
 public:
  PartWriter(const IndexedColumn& column, uint64_t segment_id,
             size_t memory_bytes = PartBuilder::kDefaultMemoryBytes);

  const ColumnPath& path() const { return path_; }

  // Takes the next block of the table's column.
  void Append(const Column& values);
  // The same for a jsonb key, if its values are already at hand.
  void AppendKeyValues(const JsonValues& values);
  void Finish();

 private:
  ColumnPath path_;
  IndexHandle index_;
  BlobWriter blob_;
  PartBuilder builder_;
  JsonValues key_values_;
  Column key_texts_;
};

// Builds the part of a segment that is already stored.
void BuildPart(const TableReader& table, const SegmentEntry& segment, const IndexedColumn& column);

}  // namespace columnar
