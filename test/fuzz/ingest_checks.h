#pragma once

#include <cstdlib>

#include "ingest/records/copy_rows.h"
#include "ingest/records/json_reader.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {

// Whatever was sent, PostgreSQL must be able to take the rows.
inline void CheckRows(const CopyRows& rows, Columns columns) {
  JsonParser parser(1000);
  std::string_view bytes = rows.Slice(0, rows.size());
  while (!bytes.empty()) {
    if (LoadBigEndian<uint16_t>(bytes.data()) != columns.size()) std::abort();
    bytes.remove_prefix(2);
    for (const ColumnDefinition& column : columns) {
      const auto length = LoadBigEndian<int32_t>(bytes.data());
      const std::string_view value = bytes.substr(4, std::max(0, length));
      bytes.remove_prefix(4 + value.size());
      if (length < 0) continue;
      if (column.type == "timestamptz") {
        const int64_t micros = LoadBigEndian<int64_t>(value.data()) + kPostgresEpochMicros;
        if (micros < kEarliestMicros || micros > kLatestMicros) std::abort();
      }
      const bool is_json = column.type == "jsonb";
      if ((is_json || column.type == "text") && StorablePrefix(value) < value.size()) std::abort();
      if (is_json && !parser.TryParse(value.substr(1))) std::abort();
    }
  }
}

}  // namespace columnar::ingest
