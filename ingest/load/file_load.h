#pragma once

#include <optional>
#include <string>

#include "ingest/load/content_hash.h"
#include "ingest/load/ledger.h"
#include "ingest/load/reading.h"
#include "ingest/load/tally.h"

namespace columnar::ingest {

// A connection, with the table and its ledger. After an exception it is of no more use.
struct Destination {
  Destination(const ConnectionOptions& options, const std::string& table_name)
      : connection(options), table(Table::OfLogs(connection, table_name)) {}

  // Made on first use, as a pipe needs no rights on it.
  Ledger& ledger() { return ledger_ ? *ledger_ : ledger_.emplace(connection, table); }

  Connection connection;
  const Table table;

 private:
  std::optional<Ledger> ledger_;
};

// Loads what is new in a regular file, as often as it is asked to.
class FileLoad {
 public:
  enum class Extent : uint8_t { kWholeLines, kAll };

  // With `former_path`, it loads only a file that continues one which was loaded from there.
  FileLoad(std::unique_ptr<LogFile> file, const LoadOptions& options, std::string former_path = {})
      : file_(std::move(file)),
        options_(options),
        former_path_(std::move(former_path)),
        starts_over_(options.loads_again) {}

  // In one transaction. Before it, `if_unknown` is called if no part of the file has been loaded,
  // as after a rotation.
  void LoadNews(Destination& destination, Extent extent, const std::function<void()>& if_unknown);

  LogFile& file() { return *file_; }
  const Tally& tally() const { return tally_; }
  bool has_unfinished_line() const { return has_unfinished_line_; }

 private:
  std::optional<Checkpoint> Recognise(Ledger& ledger, std::string_view head);
  std::optional<Checkpoint> LongestMatch(const std::vector<Checkpoint>& candidates);
  void LoadFrom(const Checkpoint& from, std::string_view head, Destination& destination,
                Extent extent);

  std::unique_ptr<LogFile> file_;
  const LoadOptions& options_;
  std::string former_path_;
  bool starts_over_;
  std::optional<Reading> reading_;
  // What a follower need not read again: the text before its last checkpoint's open rows.
  ContentHash settled_;
  uint64_t loaded_bytes_ = 0;
  int64_t own_checkpoint_ = 0;
  int64_t last_checkpoint_ = 0;
  int64_t truncated_after_ = 0;
  bool is_all_loaded_ = false;
  bool has_unfinished_line_ = false;
  Tally tally_;
};

}  // namespace columnar::ingest
