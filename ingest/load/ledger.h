#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ingest/database/table.h"
#include "ingest/formats/entry_assembler.h"

namespace columnar::ingest {

// A row that was made of a file's last lines. If the file grows, its entry may turn out longer.
struct OpenRow {
  int64_t line_number = 0;
  int64_t unix_micros = 0;
  int64_t body_hash = 0;
};

// Says that any file which starts with certain bytes has been loaded that far. So it holds
// whatever the file is called by now, and whether or not it has been compressed.
struct Checkpoint {
  int64_t id = 0;
  std::string path;
  uint64_t bytes = 0;
  int64_t lines = 0;
  int64_t hash = 0;
  Place resume;  // Where the first open row starts.
  std::optional<Instant> last_time;
  std::vector<OpenRow> open_rows;
};

// The checkpoints of one table. They are rows of otel_log_files, and commit with what they count.
class Ledger {
 public:
  // Checkpoints are looked up by this many of a file's first bytes.
  static constexpr size_t kHeadBytes = 64;

  Ledger(Connection& connection, const Table& table);

  // Keeps other loaders of such a file waiting until the transaction ends. The shortest is first.
  std::vector<Checkpoint> LockCandidates(std::string_view head, uint64_t least_bytes);
  bool KnowsPath(const std::string& path);
  // Returns its id. `replaced` is that of a checkpoint that is of no more use, or 0.
  int64_t Add(std::string_view head, const Checkpoint& checkpoint, int64_t replaced);

  // Without the right to, it leaves the row, which loses nothing.
  void DeleteRow(const OpenRow& row);

 private:
  void ForgetIfEmptied();

  Connection& connection_;
  const Table& table_;
  std::string name_;
  bool may_delete_rows_ = false;
};

}  // namespace columnar::ingest
