#include "ingest/load/file_load.h"

#include <filesystem>

#include "ingest/load/entry_copy.h"

namespace columnar::ingest {
namespace {

// Returns false if the source ends first.
bool HashUpTo(uint64_t offset, ByteSource& source, ContentHash& hash) {
  constexpr uint64_t kStepBytes = uint64_t{256} << 10;
  std::string bytes;
  while (hash.bytes() < offset) {
    if (source.ReadOnto(bytes.erase(), std::min(kStepBytes, offset - hash.bytes())) == 0)
      return false;
    hash.Add(bytes);
  }
  return true;
}

// Whether the checkpoint is that of another file which merely begins alike, as the logs of two
// workers do. A long run of the same lines with the same times is no such chance.
bool IsOfLookalike(const Checkpoint& checkpoint, const LogFile& file, const std::string& encoding) {
  constexpr uint64_t kLongestChance = 4096;
  std::error_code ignored;
  if ((checkpoint.last_time && checkpoint.bytes > kLongestChance) || file.path() == "-" ||
      !std::filesystem::is_regular_file(checkpoint.path, ignored) ||
      checkpoint.path == StoredPath(file.path()) ||
      std::filesystem::equivalent(checkpoint.path, file.path(), ignored)) {
    return false;
  }
  try {
    LogFile other(checkpoint.path, encoding);
    ContentHash hash;
    return HashUpTo(checkpoint.bytes, *other.ReadFrom(0), hash) && hash.value() == checkpoint.hash;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace

void FileLoad::LoadNews(Destination& destination, Extent extent,
                        const std::function<void()>& if_unknown) {
  Ledger& ledger = destination.ledger();
  const std::unique_ptr<PeekingSource> start = file_->ReadFrom(0);
  while (start->peeked().size() < Ledger::kHeadBytes && start->PeekMore()) {
  }
  const std::string head(start->peeked().substr(0, Ledger::kHeadBytes));

  destination.connection.Execute("BEGIN");
  std::optional<Checkpoint> known = starts_over_ ? std::nullopt : Recognise(ledger, head);
  if (!known && !starts_over_) {
    // The lock goes meanwhile: the rotated file may begin as this one does.
    destination.connection.Execute("ROLLBACK");
    if_unknown();
    destination.connection.Execute("BEGIN");
    known = Recognise(ledger, head);
  }
  const bool is_wanted = former_path_.empty() || (known && known->path == former_path_);
  if (known && is_all_loaded_) {
    if (tally_.lines == 0) tally_.known_lines = known->lines;
    has_unfinished_line_ = false;
    // A copy may yet turn out to be a lookalike.
    if (known->path == StoredPath(file_->path())) {
      loaded_bytes_ = known->bytes;
      last_checkpoint_ = known->id;
    }
  } else if (is_wanted && !head.empty()) {
    if (!known || !reading_ || !reading_->is_settled) reading_.emplace(*file_, *start, options_);
    return LoadFrom(known.value_or(Checkpoint{}), head, destination, extent);
  }
  destination.connection.Execute("ROLLBACK");
}

std::optional<Checkpoint> FileLoad::Recognise(Ledger& ledger, std::string_view head) {
  if (auto known = LongestMatch(ledger.LockCandidates(head, loaded_bytes_))) return known;
  if (loaded_bytes_ == 0) return {};
  // It has been truncated. What it gets now is new, even if it is what it had before.
  truncated_after_ = last_checkpoint_;
  settled_ = {};
  loaded_bytes_ = 0;
  own_checkpoint_ = 0;
  return LongestMatch(ledger.LockCandidates(head, 0));
}

std::optional<Checkpoint> FileLoad::LongestMatch(const std::vector<Checkpoint>& candidates) {
  if (candidates.empty()) return {};
  ContentHash hash = settled_;
  const std::unique_ptr<PeekingSource> source = file_->ReadFrom(hash.bytes());
  std::optional<Checkpoint> longest;
  for (const Checkpoint& candidate : candidates) {
    if (!HashUpTo(candidate.bytes, *source, hash)) break;
    if (hash.value() != candidate.hash) continue;
    if (candidate.id <= truncated_after_ && candidate.path == StoredPath(file_->path())) continue;
    const bool is_all = source->peeked().empty() && !source->PeekMore();
    if (!is_all && IsOfLookalike(candidate, *file_, options_.encoding)) continue;
    longest = candidate;
    is_all_loaded_ = is_all;
  }
  return longest;
}

void FileLoad::LoadFrom(const Checkpoint& from, std::string_view head, Destination& destination,
                        Extent extent) {
  ContentHash hash = settled_.bytes() <= from.resume.offset ? settled_ : ContentHash();
  const std::unique_ptr<PeekingSource> source = file_->ReadFrom(hash.bytes());
  HashUpTo(from.resume.offset, *source, hash);

  const Reading& reading = reading_.value();
  EntryCopy copy(destination.connection, destination.table, reading, *file_, from);
  LineCutter cutter(from.resume, reading.also_cuts_at_cr);
  Progress progress(file_->path());
  Place resume = from.resume;
  while (cutter.Fill(*source)) {
    copy.AddLines(cutter);
    resume = copy.open_place().value_or(cutter.next_place());
    hash.Add(cutter.KeptBefore(resume.offset));
    cutter.Release(resume.offset);
    progress.Show(file_->fraction_read(), copy.tally().entries);
  }
  copy.NoteOpenRows();
  if (extent == Extent::kAll || cutter.next_place().offset < from.bytes) {
    if (const auto line = cutter.TakeRest()) copy.Add(*line);
  }
  copy.FinishEntry();
  copy.EndCopy();

  const Place end = cutter.next_place();
  has_unfinished_line_ = end.offset < cutter.end_offset();
  // It has no new line, or was truncated while we read it.
  if (end.offset <= from.bytes) {
    destination.connection.Execute("ROLLBACK");
    return;
  }
  ContentHash whole = hash;
  whole.Add(cutter.KeptBefore(end.offset));
  Ledger& ledger = destination.ledger();
  for (const OpenRow& row : copy.outdated_rows()) ledger.DeleteRow(row);
  const Checkpoint reached{.path = StoredPath(file_->path()),
                           .bytes = end.offset,
                           .lines = end.line_number - 1,
                           .hash = whole.value(),
                           .resume = resume,
                           .last_time = copy.last_time(),
                           .open_rows = copy.open_rows()};
  const int64_t id = ledger.Add(head, reached, from.id == own_checkpoint_ ? own_checkpoint_ : 0);
  // Should the commit's answer be lost, the next attempt asks the ledger.
  starts_over_ = false;
  destination.connection.Execute("COMMIT");

  settled_ = hash;
  loaded_bytes_ = reached.bytes;
  own_checkpoint_ = last_checkpoint_ = id;
  Tally news = copy.tally();
  news.known_lines = from.lines;
  news.lines = std::max<int64_t>(reached.lines - from.lines, 1);
  tally_.Add(news);
}

}  // namespace columnar::ingest
