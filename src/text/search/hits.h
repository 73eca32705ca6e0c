#pragma once

#include <cstdint>

#include "text/row_set.h"

namespace columnar {

// What an index knows of the rows of a run: some surely pass, some may, and the others do not. It
// takes no memory until a row is added, which in most runs none is.
class Hits {
 public:
  explicit Hits(uint32_t rows = 0) : rows_(rows) {}
  static Hits All(uint32_t rows, bool are_sure);

  // Where to add rows that surely pass, or that may. A row that is in both surely does.
  RowSet& Rows(bool are_sure);

  bool IsEmpty() const { return sure_.IsEmpty() && unsure_.IsEmpty(); }
  uint32_t CountSure() const { return sure_.Count(); }
  uint32_t CountUnsure() const { return unsure_.Count(); }
  bool MayPass(uint32_t row) const { return Has(sure_, row) || Has(unsure_, row); }

  void IntersectWith(const Hits& other);
  void UniteWith(const Hits& other);
  void Negate();
  // Makes the sure rows unsure.
  void Doubt();

  // Adds the rows in [from, from + count) that may pass to `out`, moved so that `from` becomes
  // `to`. Returns whether they are all sure.
  bool CopyTo(uint32_t from, uint32_t count, uint32_t to, RowSet& out) const;

 private:
  static bool Has(const RowSet& set, uint32_t row) { return set.size() > 0 && set.Contains(row); }
  RowSet Possible() const;

  uint32_t rows_;
  // Each is of size 0 until it is needed.
  RowSet sure_;
  RowSet unsure_;
};

}  // namespace columnar
