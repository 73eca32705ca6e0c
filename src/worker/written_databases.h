#pragma once

// Commits tell the launcher which databases have changed, so that idle ones cost nothing.

#include <bitset>

#include "pg/postgres.h"

namespace columnar {

Size WrittenDatabasesBytes();
void AttachWrittenDatabases();
void WatchCommits();

// The databases written since the previous such object was made, and now and then another.
class WrittenDatabases {
 public:
  static constexpr size_t kFlags = 1021;

  WrittenDatabases();

  bool Contains(Oid database) const { return flags_[database % kFlags]; }

 private:
  std::bitset<kFlags> flags_;
};

}  // namespace columnar
