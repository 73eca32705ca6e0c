#include "text/search/hits.h"

#include <algorithm>

namespace columnar {
namespace {

void UniteSparse(RowSet& set, const RowSet& other) {
  if (set.size() == 0) {
    set = other;
  } else if (other.size() > 0) {
    set.UniteWith(other);
  }
}

void IntersectSparse(RowSet& set, const RowSet& other) {
  if (other.size() == 0) {
    set = {};
  } else if (set.size() > 0) {
    set.IntersectWith(other);
  }
}

}  // namespace

Hits Hits::All(uint32_t rows, bool are_sure) {
  Hits hits(rows);
  hits.Rows(are_sure).Invert();
  return hits;
}

RowSet& Hits::Rows(bool are_sure) {
  RowSet& set = are_sure ? sure_ : unsure_;
  if (set.size() == 0) set.Reset(rows_);
  return set;
}

RowSet Hits::Possible() const {
  RowSet possible = sure_;
  UniteSparse(possible, unsure_);
  return possible;
}

void Hits::IntersectWith(const Hits& other) {
  if (unsure_.size() > 0 || other.unsure_.size() > 0) {
    unsure_ = Possible();
    IntersectSparse(unsure_, other.Possible());
  }
  IntersectSparse(sure_, other.sure_);
}

void Hits::UniteWith(const Hits& other) {
  UniteSparse(sure_, other.sure_);
  UniteSparse(unsure_, other.unsure_);
}

void Hits::Negate() {
  if (unsure_.size() > 0) {
    RowSet possible = Possible();
    unsure_ = std::move(Rows(/*are_sure=*/true));
    unsure_.Invert();
    sure_ = std::move(possible);
  }
  Rows(/*are_sure=*/true).Invert();
}

void Hits::Doubt() {
  unsure_ = Possible();
  sure_ = {};
}

bool Hits::CopyTo(uint32_t from, uint32_t count, uint32_t to, RowSet& out) const {
  if (sure_.size() > 0) out.AddShifted(sure_, from, count, to);
  return unsure_.size() == 0 || !out.AddShifted(unsure_, from, count, to);
}

}  // namespace columnar
