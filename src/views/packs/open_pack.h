#pragma once

// The states of one pack. Unlike the rest of the views' code, this has a destructor and throws.

#include "executor/datum_reader.h"
#include "views/definition/time_axis.h"
#include "views/packs/pack_layout.h"

namespace columnar::views {

class OpenPack {
 public:
  explicit OpenPack(const PackLayout& layout);

  // `values` and `nulls` are of a pack's row, from its first key on. It chooses the states in
  // `span`.
  void Load(const Datum* values, const bool* nulls, TimeSpan span);

  // Places number the chosen states.
  uint32_t size() const { return chosen_.size(); }
  int64_t TimeAt(uint32_t place) const { return times_[chosen_[place]]; }

  // A key or a part of the chosen states. Any later column is NULL, and of `kind`.
  Column Take(int column, ValueKind kind);
  // These last until the next call. The columns that are not in `needed`, unless it is null, become
  // NULL.
  void ReadState(uint32_t place, const Bitmapset* needed, Datum* values, bool* nulls);

  void Delete(uint32_t place) { deleted_.push_back(chosen_[place]); }
  bool HasDeleted() const { return !deleted_.empty(); }
  void ChooseSurvivors();

 private:
  Column& Read(int column);
  void Choose(Buffer<uint16_t> rows);
  void CheckValues(const PackedColumn& packed, Column& column) const;

  const PackLayout& layout_;
  Buffer<char> bytes_;
  std::optional<PackReader> reader_;
  Integers times_;
  Buffer<uint16_t> chosen_;
  Buffer<uint16_t> deleted_;
  std::vector<NullableDatum> shared_;
  std::vector<Column> columns_;
  std::vector<bool> is_read_;
  std::vector<DatumReader> datums_;
};

}  // namespace columnar::views
