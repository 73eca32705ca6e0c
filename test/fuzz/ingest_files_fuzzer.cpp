// Any file gives rows that PostgreSQL can take, or a refusal. Read as text, no line is lost.

#include "fuzz/ingest_checks.h"
#include "ingest/formats/entry_assembler.h"
#include "ingest/formats/survey.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {
namespace {

// Returns the bodies.
std::string ReadAs(Format format, std::string_view text, const TimeOptions& options) {
  Survey survey(options.format);
  for (std::string_view rest = text; !rest.empty();) survey.Add(TakeUntil(rest, '\n'));
  EntryReader reader(format, survey.inner_layouts());
  reader.set_time_format(options.format);
  Calendar calendar(options, {1'772'366'400 * kMicrosInSecond});
  CopyRows rows;
  std::string bodies;
  EntryAssembler assembler(reader, calendar, [&](const LogRecord& record, bool) {
    AppendLogRow(rows, {}, record);
    bodies += record.body;
  });
  while (!text.empty()) assembler.Add(TakeUntil(text, '\n'), {});
  assembler.Finish();
  CheckRows(rows, LogColumns());
  return bodies;
}

std::string WithoutSpace(std::string text) {
  std::erase_if(text, [](char c) { return Trimmed({&c, 1}).empty(); });
  return text;
}

}  // namespace
}  // namespace columnar::ingest

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace columnar::ingest;
  const std::string text(data, size);
  static const cctz::time_zone kZone = ZoneNamed("Europe/Paris");
  TimeOptions options{size % 7 == 0 ? "%d.%m %H:%M:%S.%f" : "",
                      kZone,
                      {},
                      size % 3 == 0 ? kAnyDateOrder : kDayMonthYear};
  if (size % 2 == 0) options.year = 2024;
  try {
    ReadAs(Format::kAuto, {data, size}, options);
    if (WithoutSpace(ReadAs(Format::kText, text, options)) != WithoutSpace(text)) std::abort();
  } catch (const Refusal&) {
    return 0;
  }
  return 0;
}
