#pragma once

#include <string>
#include <vector>

#include "options/stored_options.h"

namespace columnar {

// A table's columns as they were before a statement renamed, dropped, added or retyped some.
class FormerColumns {
 public:
  explicit FormerColumns(Oid relation);

  // Makes the table's options name the same columns as before, and forget the dropped ones.
  void UpdateOptions() const;

 private:
  // Empty if the column was dropped.
  std::string CurrentName(const std::string& former_name) const;
  void FollowColumns(const char* option, StoredOptions& options) const;
  void PinTimeColumn(StoredOptions& options) const;

  Oid relation_;
  std::vector<std::string> names_;  // by attribute number, less one
  std::vector<AttrNumber> time_columns_;
};

}  // namespace columnar
