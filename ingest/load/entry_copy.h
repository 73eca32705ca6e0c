#pragma once

#include <vector>

#include "ingest/load/ledger.h"
#include "ingest/load/line_cutter.h"
#include "ingest/load/reading.h"
#include "ingest/load/tally.h"

namespace columnar::ingest {

// Turns lines into rows, and sends them in a COPY that begins with the first.
class EntryCopy {
 public:
  // `from` is where the lines start. Its open rows are not sent again unless they have changed.
  EntryCopy(Connection& connection, const Table& table, const Reading& reading, const LogFile& file,
            const Checkpoint& from);

  // Adds all that the cutter has whole.
  void AddLines(LineCutter& cutter);
  void Add(const LineCutter::Line& line);
  // The first line that is in no finished entry.
  std::optional<Place> open_place() const { return assembler_.open_place(); }

  // From now on, the rows are noted as open.
  void NoteOpenRows() { notes_open_rows_ = true; }
  void FinishEntry() { assembler_.Finish(); }
  // The connection is then free for other statements, until more lines are added.
  void EndCopy();

  const std::vector<OpenRow>& open_rows() const { return open_rows_; }
  const std::vector<OpenRow>& outdated_rows() const { return old_rows_; }
  std::optional<Instant> last_time() const { return last_time_; }
  Tally tally() const;

 private:
  void AddRow(LogRecord& record, bool has_time);
  void SendRows();

  Connection& connection_;
  const Table& table_;
  const Reading& reading_;
  const LogFile& file_;
  EntryReader reader_;
  Calendar calendar_;
  EntryAssembler assembler_;
  CopyRows rows_;
  bool is_copying_ = false;
  std::optional<Instant> last_time_;
  std::vector<OpenRow> old_rows_;
  std::vector<OpenRow> open_rows_;
  bool notes_open_rows_ = false;
  Tally tally_;
};

}  // namespace columnar::ingest
