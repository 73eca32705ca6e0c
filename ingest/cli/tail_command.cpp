#include <cstdio>

#include "ingest/cli/arguments.h"
#include "ingest/cli/commands.h"
#include "ingest/database/live_tail.h"
#include "ingest/database/report.h"
#include "ingest/load/interruption.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

constexpr const char* kTailIntroduction = R"(Usage: columnar-ingest tail [OPTION...] [--] [QUERY]

Prints each log entry that is committed from now on, once. QUERY is as in a search box:
'failed -password "conn refused" time* (disk OR net)'.)";

// What a sender wrote must neither drive the terminal nor pass for an entry of its own.
void PrintEntry(std::string_view text) {
  std::string line;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    const bool is_c1 =
        byte == 0xC2 && at + 1 < text.size() && static_cast<uint8_t>(text[at + 1]) < 0xA0;
    if (byte == '\n') {
      line += "\n  ";
    } else if ((byte < ' ' && byte != '\t') || byte == 0x7F || is_c1) {
      AppendEscapedByte(line, text[at]);
      if (is_c1) AppendEscapedByte(line, text[++at]);
    } else {
      line += text[at];
    }
  }
  std::puts(line.c_str());
}

void PrintJson(std::string_view json) { std::puts(std::string(json).c_str()); }

}  // namespace

int TailCommand(std::span<char*> words) {
  ConnectionOptions connection;
  LiveTail::Options options;
  Arguments arguments(kTailIntroduction, connection);
  arguments.AddText("table", "NAME", "otel_logs, or a columnar table like it", options.table, 't');
  arguments.AddText("service", "NAME", "only the entries of this service", options.service);
  arguments.AddFlag("json", "print all columns, an object a line", options.gives_json);
  for (const std::string& word : arguments.Parse(words)) {
    options.query.append(options.query.empty() ? "" : " ").append(word);
  }

  LiveTail tail(connection, options);
  CatchInterruption();
  Report("following " + options.table);
  while (!is_interrupted()) {
    bool has_more = false;
    try {
      has_more = tail.Poll(options.gives_json ? PrintJson : PrintEntry);
    } catch (const DatabaseError& error) {
      if (!error.is_passing()) throw;
      ReportRarely(std::string("waiting for the database: ") + error.what());
    }
    if (std::fflush(stdout) != 0) return 1;
    if (!has_more) Pause(200);
  }
  return 0;
}

}  // namespace columnar::ingest
