#include "ingest/database/session.h"

#include "ingest/database/report.h"
#include "ingest/database/series_ids.h"

namespace columnar::ingest {

// `write` gets the table, and a function that gives the rows of each batch in turn.
template <typename Write>
void Session::InTransaction(std::span<Batch* const> batches, Clock::time_point deadline,
                            const Write& write) {
  connection_.set_deadline(deadline);
  has_sent_commit_ = false;
  const Signal signal = batches[0]->signal;
  if (!tables_.contains(signal)) tables_.emplace(signal, Table::OfSignal(connection_, signal));
  const Table& table = tables_.at(signal);
  try {
    connection_.Execute("BEGIN; SET CONSTRAINTS ALL IMMEDIATE; SELECT pg_current_xact_id()");
  } catch (const DatabaseError& error) {
    // A server that is out of transaction ids says so with the SQLSTATE of a row that is too large.
    throw DatabaseError(error.is_about_rows() ? "53000" : error.sqlstate(), error.what());
  }
  try {
    std::optional<SeriesIds> ids;
    if (signal == Signal::kMetrics) {
      std::vector<const Samples*> samples;
      for (const Batch* batch : batches) samples.push_back(&batch->samples);
      ids.emplace(connection_, table.schema(), cache_, samples);
    }
    CopyRows sample_rows;
    write(table, [&](size_t i) -> const CopyRows& {
      return ids ? sample_rows = batches[i]->samples.ToRows(ids->Of(i)) : batches[i]->rows;
    });
    has_sent_commit_ = true;
    connection_.Execute("COMMIT");
    if (ids) ids->Remember();
  } catch (const DatabaseError& error) {
    if (!error.is_about_rows()) throw;
    connection_.Execute("ROLLBACK");
    tables_.clear();  // A column's type may have changed, which is no fault of the rows.
    throw;
  }
}

void Session::Commit(std::span<Batch* const> batches, Clock::time_point deadline) {
  InTransaction(batches, deadline, [&](const Table& table, const auto& rows_of) {
    table.BeginCopy(connection_);
    for (size_t i = 0; i < batches.size(); ++i) {
      const CopyRows& rows = rows_of(i);
      table.SendRows(connection_, rows.Slice(0, rows.size()));
    }
    connection_.EndCopy();
  });
}

void Session::CommitWhatFits(Batch& batch, Clock::time_point deadline) {
  Batch* const batches[] = {&batch};
  InTransaction(batches, deadline, [&](const Table& table, const auto& rows_of) {
    CopyWhatFits(table, rows_of(0), 0, batch.size(), batch);
  });
}

void Session::CopyWhatFits(const Table& table, const CopyRows& rows, size_t first, size_t end,
                           Batch& batch) {
  try {
    connection_.Execute("SAVEPOINT attempt");
    table.BeginCopy(connection_);
    table.SendRows(connection_, rows.Slice(first, end));
    connection_.EndCopy();
    connection_.Execute("RELEASE attempt");
    return;
  } catch (const DatabaseError& error) {
    if (!error.is_about_rows()) throw;
    connection_.Execute("ROLLBACK TO attempt; RELEASE attempt");
    if (end - first == 1) {
      ReportRarely(table.name() + " refused a row: " + error.what());
      batch.rejections.Add(error.what());
      batch.refused_rows.push_back(first);
      return;
    }
  }
  const size_t middle = first + (end - first) / 2;
  CopyWhatFits(table, rows, first, middle, batch);
  CopyWhatFits(table, rows, middle, end, batch);
}

}  // namespace columnar::ingest
