#pragma once

#include "base/column.h"
#include "base/text_hints.h"
#include "encoding/encoding.h"

namespace columnar {

// A column in the form in which it will be stored: a dictionary without unused entries if it holds
// bytes that repeat enough, and otherwise flat. Statistics and filters are cheaper to make from it.
class StorableColumn {
 public:
  // `column` must outlive this.
  explicit StorableColumn(const Column& column, uint32_t rows_per_entry = 2);
  StorableColumn(const StorableColumn&) = delete;
  StorableColumn& operator=(const StorableColumn&) = delete;

  const Column& get() const { return *column_; }

  // The reader must know the kind and the number of rows, which is at most kMaxStreamValues.
  void Encode(Encoder& out) const;

 private:
  const Column* column_;
  Column converted_;
};

inline void EncodeColumn(const Column& column, Encoder& out) { StorableColumn(column).Encode(out); }

// Numbers come back flat, and bytes as they were stored, but that log lines are a dictionary.
void DecodeColumn(ByteReader& in, ValueKind kind, uint32_t rows, Wanted wanted, Column& out);

// DecodePatternOutlines for a bytes column, if it has patterns.
bool DecodeColumnOutlines(ByteReader& in, uint32_t rows, Column& out);

// Gives the rows of a bytes column that may contain `needle`, if the encoding can tell them more
// quickly than the column can be decoded.
bool SearchColumn(ByteReader& in, uint32_t rows, Needle needle, Buffer<uint16_t>& out);

// For a bytes column without NULLs, which is stored in the form that it has.
void EncodeBytes(const Column& column, Encoder& out);
void DecodeBytes(ByteReader& in, uint32_t rows, Wanted wanted, Column& out);

// `column` has a row for each 0 in `nulls`, and no NULL; this inserts a NULL row for each 1.
void InsertNulls(Buffer<uint8_t> nulls, Column& column);

// Moves the rows of a column to `positions` among `rows`. The other rows are NULL, or repeat a
// value.
void SpreadRows(std::span<const uint16_t> positions, uint32_t rows, Column& column);

// Makes `out` that many NULL rows.
void SetAllNull(ValueKind kind, uint32_t rows, Column& out);

}  // namespace columnar
