#pragma once

#include <vector>

#include "ingest/database/connection.h"
#include "ingest/protocols/remote_read.h"

namespace columnar::ingest {

// Answers the queries of one remote read. Throws a Refusal once they have found too much.
class SeriesReader {
 public:
  explicit SeriesReader(Connection& connection);

  std::vector<StoredSeries> Read(const ReadQuery& query);

 private:
  void Spend(size_t bytes);

  Connection& connection_;
  std::string schema_;
  size_t bytes_ = 0;
};

}  // namespace columnar::ingest
