#include "views/packs/open_pack.h"

#include "encoding/column_encoding.h"
#include "functions/portable_value.h"
#include "pg/memory.h"

namespace columnar::views {
namespace {

bool IsInfiniteTime(int64_t value, Oid type) {
  if (type == DATEOID) return DATE_NOT_FINITE(value);
  return (type == TIMESTAMPOID || type == TIMESTAMPTZOID) && TIMESTAMP_NOT_FINITE(value);
}

bool IsFiniteInteger(int64_t value, const PackedColumn& packed) {
  if (packed.type == BOOLOID) return value == 0 || value == 1;
  if (packed.type == TIMEOID) return value >= 0 && value <= USECS_PER_DAY;
  if (packed.type == DATEOID) return IS_VALID_DATE(value);
  if (packed.type == TIMESTAMPOID || packed.type == TIMESTAMPTZOID)
    return IS_VALID_TIMESTAMP(value);
  const int unused_bits = 64 - 8 * packed.held.length;
  return value << unused_bits >> unused_bits == value;
}

// The entries that no row has, such as those of NULLs, need not be values.
Buffer<uint8_t> UsedEntries(const Column& column) {
  Buffer<uint8_t> used(column.entries(), 0);
  for (uint32_t row = 0; row < column.rows; ++row) {
    if (!column.IsNull(row)) used[column.EntryOf(row)] = 1;
  }
  return used;
}

void ReceiveValues(const PackedColumn& packed, int encoding, Column& column) {
  const Buffer<uint8_t> used = UsedEntries(column);
  Column values;
  values.Reset(packed.held.kind);
  Buffer<uint16_t> value_of_entry(used.size(), 0);
  pg::ScratchContext scratch;
  pg::Call([&] {
    for (uint32_t entry = 0; entry < used.size(); ++entry) {
      if (used[entry] == 0) continue;
      CHECK_FOR_INTERRUPTS();
      value_of_entry[entry] = values.rows;
      AppendDatum(values, packed.held,
                  FromPortableBytes(column.BytesOfEntry(entry), packed.type, encoding));
      scratch.Reset();
    }
  });
  if (values.rows == 0) return SetAllNull(packed.held.kind, column.rows, column);
  values.rows = column.rows;
  values.nulls = std::move(column.nulls);
  values.codes.resize(column.rows);
  for (uint32_t row = 0; row < column.rows; ++row)
    values.codes[row] = value_of_entry[column.EntryOf(row)];
  column = std::move(values);
}

}  // namespace

OpenPack::OpenPack(const PackLayout& layout)
    : layout_(layout), shared_(layout.columns.size()), columns_(layout.columns.size()) {
  for (const PackedColumn& column : layout.columns) datums_.emplace_back(column.held);
}

void OpenPack::Load(const Datum* values, const bool* nulls, TimeSpan span) {
  const size_t count = layout_.columns.size();
  for (size_t column = 0; column < count; ++column)
    shared_[column] = {values[column], nulls[column]};
  bytes_.clear();
  pg::Call([&] {
    WithBytesOf(values[count + PackColumn::kBytes], -1,
                [&](std::string_view bytes) { bytes_.append(bytes.data(), bytes.size()); });
  });
  reader_.emplace(ViewOf(bytes_), layout_.forms);
  CheckIntact(PG_VALID_BE_ENCODING(reader_->text_encoding()), "A pack has an unknown encoding.");
  times_ = reader_->times();
  Buffer<uint16_t> rows(times_.size());
  size_t size = 0;
  for (size_t row = 0; row < times_.size(); ++row) {
    rows[size] = row;
    size += span.Contains(times_[row]) ? 1 : 0;
  }
  rows.resize(size);
  Choose(std::move(rows));
}

void OpenPack::Choose(Buffer<uint16_t> rows) {
  chosen_ = std::move(rows);
  deleted_.clear();
  is_read_.assign(columns_.size(), false);
}

void OpenPack::ChooseSurvivors() {
  Buffer<uint8_t> is_deleted(times_.size(), 0);
  for (const uint16_t row : deleted_) is_deleted[row] = 1;
  Buffer<uint16_t> rows;
  for (size_t row = 0; row < is_deleted.size(); ++row) {
    if (is_deleted[row] == 0) rows.push_back(row);
  }
  Choose(std::move(rows));
}

// A view's owner can store any bytes as a pack, since a restore must be able to.
void OpenPack::CheckValues(const PackedColumn& packed, Column& column) const {
  const int encoding = reader_->text_encoding();
  if (packed.spelling == PackedColumn::Spelling::kOwn) {
    if (column.integers.empty()) return;
    const auto [least, greatest] = std::ranges::minmax(column.integers);
    // Between an infinity and the finite times lies a gap.
    const bool are_possible =
        (IsFiniteInteger(least, packed) && IsFiniteInteger(greatest, packed)) ||
        std::ranges::all_of(column.integers, [&](int64_t value) {
          return IsFiniteInteger(value, packed) || IsInfiniteTime(value, packed.type);
        });
    return CheckIntact(are_possible, "A pack has a value that is out of range.");
  }
  if (packed.spelling == PackedColumn::Spelling::kWire || encoding != GetDatabaseEncoding())
    return ReceiveValues(packed, encoding, column);
  pg::Call([&] {
    for (uint32_t entry = 0; entry < column.entries(); ++entry) {
      const std::string_view text = column.BytesOfEntry(entry);
      pg_verify_mbstr(encoding, text.data(), static_cast<int>(text.size()), false);
    }
  });
}

Column& OpenPack::Read(int column) {
  Column& values = columns_[column];
  if (is_read_[column]) return values;
  const PackedColumn& packed = layout_.columns[column];
  if (layout_.forms[column] != PackForm::kAbsent) {
    reader_->Read(column, size() == times_.size() ? Wanted::All() : Wanted(chosen_), values);
    CheckValues(packed, values);
  } else if (shared_[column].isnull) {
    SetAllNull(packed.held.kind, size(), values);
  } else {
    values.Reset(packed.held.kind);
    for (uint32_t row = 0; row < size(); ++row)
      AppendDatum(values, packed.held, shared_[column].value);
  }
  datums_[column].Bind(values);
  is_read_[column] = true;
  return values;
}

Column OpenPack::Take(int column, ValueKind kind) {
  Column taken;
  if (column >= static_cast<int>(columns_.size())) {
    SetAllNull(kind, size(), taken);
    return taken;
  }
  std::swap(taken, Read(column));
  is_read_[column] = false;
  return taken;
}

void OpenPack::ReadState(uint32_t place, const Bitmapset* needed, Datum* values, bool* nulls) {
  for (int column = 0; column < static_cast<int>(columns_.size()); ++column) {
    nulls[column] = needed != nullptr && !bms_is_member(column, needed);
    if (nulls[column]) continue;
    Read(column);
    values[column] = datums_[column].Read(place, &nulls[column]);
  }
}

}  // namespace columnar::views
