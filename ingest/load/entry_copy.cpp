#include "ingest/load/entry_copy.h"

#include <algorithm>
#include <utility>

#include "ingest/load/content_hash.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {

EntryCopy::EntryCopy(Connection& connection, const Table& table, const Reading& reading,
                     const LogFile& file, const Checkpoint& from)
    : connection_(connection),
      table_(table),
      reading_(reading),
      file_(file),
      reader_(reading.format, reading.inner_layouts),
      calendar_(reading.time, file.modified_at()),
      assembler_(reader_, calendar_,
                 [this](LogRecord& record, bool has_time) { AddRow(record, has_time); }),
      last_time_(from.last_time ? from.last_time : reading.first_time),
      old_rows_(from.open_rows) {
  reader_.set_time_format(reading.time.format);
  calendar_.set_previous(from.last_time);
  std::vector<int64_t> open_lines(old_rows_.size());
  std::ranges::transform(old_rows_, open_lines.begin(), &OpenRow::line_number);
  assembler_.Resume(from.lines, std::move(open_lines));
}

void EntryCopy::AddLines(LineCutter& cutter) {
  calendar_.set_written_by(file_.modified_at());  // A pipe can stay open for years.
  while (const auto line = cutter.Next()) Add(*line);
}

void EntryCopy::Add(const LineCutter::Line& line) {
  ++tally_.lines;
  assembler_.Add(line.text, line.place);
}

void EntryCopy::AddRow(LogRecord& record, bool has_time) {
  if (has_time) last_time_ = record.time;
  record.time = last_time_ ? *last_time_ : file_.modified_at();
  if (reading_.has_stated_service) record.service_name.clear();

  const auto old = std::ranges::find(old_rows_, record.line_number, &OpenRow::line_number);
  if (notes_open_rows_ || old != old_rows_.end()) {
    OpenRow row{record.line_number, record.time.micros, ContentHash::Of(Visible(record.body))};
    const bool is_stored = old != old_rows_.end() && old->body_hash == row.body_hash;
    if (notes_open_rows_) open_rows_.push_back(is_stored ? *old : row);
    if (is_stored) {
      old_rows_.erase(old);
      return;
    }
  }
  ++tally_.entries;
  tally_.AddTime(record.time);
  tally_.entries_with_no_time += has_time ? 0 : 1;
  tally_.entries_with_escapes += StorablePrefix(record.body) < record.body.size() ? 1 : 0;
  AppendLogRow(rows_, reading_.origin, record);
  constexpr size_t kSendBytes = size_t{128} << 10;
  if (rows_.bytes() >= kSendBytes) SendRows();
}

void EntryCopy::SendRows() {
  if (rows_.size() == 0) return;
  if (!std::exchange(is_copying_, true)) table_.BeginCopy(connection_);
  table_.SendRows(connection_, rows_.Slice(0, rows_.size()));
  rows_.Clear();
}

void EntryCopy::EndCopy() {
  SendRows();
  if (std::exchange(is_copying_, false)) connection_.EndCopy();
}

Tally EntryCopy::tally() const {
  Tally tally = tally_;
  tally.assumed_zone = calendar_.assumed_zone();
  tally.assumed_year = calendar_.assumed_year();
  return tally;
}

}  // namespace columnar::ingest
