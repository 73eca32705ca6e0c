#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ingest/database/connection.h"
#include "ingest/records/batch.h"

namespace columnar::ingest {

// A table that takes our rows. It may lack some of their columns, and have others.
class Table {
 public:
  // These create what is missing.
  static Table OfSignal(Connection& connection, Signal signal);
  static Table OfLogs(Connection& connection, const std::string& name);

  // Both are quoted for SQL.
  const std::string& name() const { return name_; }
  const std::string& schema() const { return schema_; }
  bool Has(std::string_view column) const;

  void BeginCopy(Connection& connection) const;
  void SendRows(Connection& connection, std::string_view rows) const;

 private:
  static std::optional<Table> Find(Connection& connection, const std::string& name, Columns columns,
                                   std::initializer_list<std::string_view> required);

  std::string name_;
  std::string schema_;
  Columns columns_;
  std::vector<bool> has_column_;
  bool has_all_columns_ = true;
};

// Runs one of the extension's functions, and says what to do if it is not there.
void CallExtension(Connection& connection, const std::string& statement,
                   const Parameters& parameters = {});

}  // namespace columnar::ingest
