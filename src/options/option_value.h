#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "base/error.h"
#include "options/column_list.h"
#include "pg/postgres.h"

namespace columnar {

// The text of one option. Each reading throws an error that names the option if it does not fit.
class OptionValue {
 public:
  OptionValue(const std::string& name, const std::string& text) : name_(name), text_(text) {}

  int AsInteger(int minimum, int maximum) const;
  // The position of the value among `choices`.
  size_t AsChoice(std::initializer_list<const char*> choices) const;
  int64_t AsBytes() const;
  // A size that needs a unit, and may be that of a whole disk.
  int64_t AsQuota() const;
  // Positive, and written with a unit.
  Interval AsInterval() const;
  // In microseconds. Months have no fixed length, so they are refused.
  int64_t AsDuration() const;
  std::vector<ListedColumn> AsColumns(bool allow_directions) const;

  Error Invalid(std::string detail) const;

 private:
  const std::string& name_;
  const std::string& text_;
};

}  // namespace columnar
