#include "ingest/load/pipe_load.h"

#include "ingest/load/entry_copy.h"

namespace columnar::ingest {

void LoadPipe(Connection& connection, const Table& table, LogFile& pipe, const LoadOptions& options,
              Tally& committed) {
  constexpr std::chrono::seconds kStep(1);
  const std::unique_ptr<PeekingSource> source = pipe.ReadFrom(0);
  const Reading reading(pipe, *source, options);
  EntryCopy copy(connection, table, reading, pipe, {});
  LineCutter cutter({}, reading.also_cuts_at_cr);
  Progress progress("input");
  bool is_live = options.follows;
  Clock::time_point committed_at = Clock::now();
  const auto commit = [&] {
    copy.EndCopy();
    committed = copy.tally();
    committed_at = Clock::now();
  };

  while (cutter.Fill(*source)) {
    copy.AddLines(cutter);
    cutter.Release(cutter.next_place().offset);
    if (source->peeked().empty() && pipe.IsIdleFor(kStep)) {
      is_live = true;
      copy.FinishEntry();
    }
    if (is_live && Clock::now() - committed_at >= kStep) commit();
    if (!is_live) progress.Show(0, copy.tally().entries);
  }
  if (const auto line = cutter.TakeRest()) copy.Add(*line);
  copy.FinishEntry();
  commit();
}

}  // namespace columnar::ingest
