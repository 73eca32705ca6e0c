#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ingest/records/batch.h"

namespace columnar::ingest {

// One request of Elasticsearch's bulk API, which answers for each of its items.
class BulkRequest {
 public:
  // `index` is the one in the path, if any.
  BulkRequest(std::string_view body, std::string_view index, Instant now, Batch& batch);

  // Once the batch is written.
  std::string Response(const Batch& batch) const;
  size_t bytes() const { return bytes_; }

 private:
  struct Item {
    std::string action;
    std::string index;
    std::string id;
    const char* fault = nullptr;  // An item without one has a row.
  };

  std::vector<Item> items_;
  size_t bytes_ = 0;
};

// What clients ask before they send.
std::string ElasticsearchGreeting();
std::string ElasticsearchError(std::string_view message, Status status);

}  // namespace columnar::ingest
