#include "index/part_writer.h"

#include "index/searched_text.h"
#include "pg/fault_point.h"
#include "pg/memory.h"
#include "segment/segment_reader.h"

namespace columnar {
namespace {

void ConvertKeyValuesToText(const JsonValues& values, Column& texts) {
  const Column& column = values.column;
  texts.Reset(ValueKind::kBytes);
  const pg::ScratchContext scratch;
  pg::Call([&] {
    for (uint32_t row = 0; row < column.rows; ++row) {
      CHECK_FOR_INTERRUPTS();
      std::optional<std::string_view> text;
      if (!column.IsNull(row) && values.form == JsonForm::kIntegers) {
        text = psprintf(INT64_FORMAT, column.IntegerAt(row));
      } else if (!column.IsNull(row)) {
        text = TextOfJsonb(BytesToDatum(column.BytesAt(row), {ValueKind::kJsonb, -1}));
      }
      text ? texts.AppendBytes(*text) : texts.AppendNull();
    }
  });
}

}  // namespace

PartWriter::PartWriter(const IndexedColumn& column, uint64_t segment_id, size_t memory_bytes)
    : path_(column.path),
      index_(column.index),
      blob_(index_.get(), PartBlobId(column, segment_id)),
      builder_(column.spec, blob_, PartBlobId(column, segment_id), memory_bytes) {}

void PartWriter::Append(const Column& values) {
  if (path_.keys.empty()) {
    builder_.Append(values);
    return;
  }
  ExtractJsonPath(values, path_.keys, key_values_);
  AppendKeyValues(key_values_);
}

void PartWriter::AppendKeyValues(const JsonValues& values) {
  if (values.form == JsonForm::kStrings) {
    builder_.Append(values.column);
    return;
  }
  ConvertKeyValuesToText(values, key_texts_);
  builder_.Append(key_texts_);
}

void PartWriter::Finish() {
  builder_.Finish();
  pg::FaultPoint("index_part_built");
  blob_.Finish();
}

void BuildPart(const TableReader& table, const SegmentEntry& segment, const IndexedColumn& column) {
  const std::shared_ptr<SegmentReader> reader = table.Open(segment);
  const uint32_t number = column.path.column - 1;
  const bool reads_key = !column.path.keys.empty() && number < reader->columns();
  PartWriter writer(column, segment.id);
  JsonValues values;
  for (uint32_t block = 0; block < reader->blocks(); ++block) {
    if (reads_key) {
      reader->ReadJsonPath(number, block, column.path.keys, values);
      writer.AppendKeyValues(values);
    } else {
      ReadTableColumn(RelationGetDescr(table.table()), *reader, static_cast<int>(number), block,
                      values.column);
      writer.Append(values.column);
    }
  }
  writer.Finish();
}

}  // namespace columnar
