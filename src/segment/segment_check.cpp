// SegmentReader::Verify.

#include <algorithm>
#include <functional>

#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "base/cancel.h"
#include "base/error.h"
#include "segment/id_index.h"
#include "segment/segment_reader.h"

namespace columnar {
namespace {

std::string StoredForm(const BlockStatistics& statistics, ValueKind kind) {
  Buffer<char> bytes;
  ByteWriter out(bytes);
  WriteStatistics(statistics, kind, out);
  return std::string(ViewOf(bytes));
}

void CheckValues(SegmentReader& reader, uint32_t column, uint32_t block) {
  Column values;
  reader.ReadColumn(column, block, values);
  CheckIntact(StoredForm(ComputeStatistics(values), values.kind) ==
                  StoredForm(reader.Statistics(column, block), values.kind),
              "The statistics do not match the values.");
  reader.MayContain(column, block, {});  // reads the filter, for its checksum
}

void CheckRowIds(SegmentReader& reader, uint32_t block) {
  Buffer<RowId> ids;
  reader.ReadRowIds(block, ids);
  const auto [least, greatest] = std::ranges::minmax(ids);
  const RowIdRange range = reader.BlockRowIds(block);
  CheckIntact(least == range.min && greatest == range.max, "The range does not match the ids.");
}

}  // namespace

std::vector<std::string> SegmentReader::Verify() {
  std::vector<std::string> problems;
  const auto check = [&](const std::string& place, const std::function<void()>& step) {
    CheckForCancel();
    try {
      step();
    } catch (const Error& error) {
      if (error.sqlstate() != sqlstate::kDataCorrupted) throw;
      problems.push_back(place + ": " + (error.detail().empty() ? error.what() : error.detail()));
    }
  };
  for (uint32_t block = 0; block < blocks(); ++block) {
    for (uint32_t column = 0; column < columns(); ++column) {
      check(Format("column %u of block %u", column + 1, block),
            [&] { CheckValues(*this, column, block); });
    }
    check(Format("row ids of block %u", block), [&] { CheckRowIds(*this, block); });
  }
  check("id index", [&] { IdIndex(*file_).Check(); });
  return problems;
}

}  // namespace columnar
