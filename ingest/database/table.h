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

  static Table OfExistingLogs(Connection& connection, const std::string& name);

  // Both are quoted for SQL.
  const std::string& name() const { return name_; }
  const std::string& schema() const { return schema_; }
  bool Has(std::string_view column) const;

  // Says, now and then, which columns it leaves out.
  void BeginCopy(Connection& connection) const;
  void SendRows(Connection& connection, std::string_view rows) const;

 private:
  static std::optional<Table> Find(Connection& connection, const std::string& name, Columns columns,
                                   std::initializer_list<std::string_view> required);

  std::string name_;
  std::string schema_;
  Columns columns_;
  std::vector<bool> has_column_;
  std::string missing_columns_;
};

// Runs one of the extension's functions, and says what to do if it is not there.
Result CallExtension(Connection& connection, const std::string& statement,
                     const Parameters& parameters = {});

}  // namespace columnar::ingest
