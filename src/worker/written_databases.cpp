#include "worker/written_databases.h"

#include <array>
#include <atomic>

#include "options/columnar_relations.h"
#include "pg/hooks.h"
#include "worker/shared_memory.h"

namespace columnar {
namespace {

using WrittenFlags = std::array<std::atomic<bool>, WrittenDatabases::kFlags>;

WrittenFlags* written_flags = nullptr;
bool commit_needs_round = false;

// The catalog can only be read before the commit, and a worker would see nothing until after it.
[[gnu::hot]] void NoteCommit(XactEvent event) {
  if (event == XACT_EVENT_PRE_COMMIT) {
    commit_needs_round = TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
                         OidIsValid(MyDatabaseId) && OidIsValid(ColumnarAccessMethod());
  } else if (event == XACT_EVENT_COMMIT && commit_needs_round) {
    std::atomic<bool>& flag = (*written_flags)[MyDatabaseId % WrittenDatabases::kFlags];
    // Reading first keeps busy writers from fighting over the cache line.
    if (!flag) flag = true;
  }
}

}  // namespace

Size WrittenDatabasesBytes() { return sizeof(WrittenFlags); }

void AttachWrittenDatabases() {
  written_flags = AttachShared<WrittenFlags>("columnar written databases");
}

void WatchCommits() { pg::OnTransaction(pg::Phase::kUpkeep, NoteCommit); }

WrittenDatabases::WrittenDatabases() {
  for (size_t i = 0; i < kFlags; ++i) {
    std::atomic<bool>& flag = (*written_flags)[i];
    flags_[i] = flag && flag.exchange(false);
  }
}

}  // namespace columnar
