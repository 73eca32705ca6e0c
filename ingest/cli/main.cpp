#include <algorithm>
#include <cstdio>
#include <string_view>

#include "ingest/cli/arguments.h"
#include "ingest/cli/commands.h"
#include "ingest/database/report.h"

#define COLUMNAR_QUOTED(text) #text
#define COLUMNAR_TEXT_OF(macro) COLUMNAR_QUOTED(macro)

namespace columnar::ingest {
namespace {

constexpr const char* kOverview = R"(columnar-ingest gets logs, traces and metrics into PostgreSQL.

Usage:
  columnar-ingest serve [OPTION...]           receive OTLP, Prometheus, Loki and Elasticsearch
  columnar-ingest load [OPTION...] [FILE...]  load log files, or standard input
  columnar-ingest tail [OPTION...] [QUERY]    print log entries as they arrive
  columnar-ingest COMMAND --help              list a command's options
  columnar-ingest --version

It connects as psql does: with -d DATABASE, and PGHOST, PGUSER and the like.
)";

int Run(std::span<char*> words) {
  // The options of the connection may also come before the command.
  size_t at = 0;
  while (at + 2 < words.size() && words[at][0] == '-') {
    const std::string_view option = words[at];
    at +=
        option.size() == 2 || (option.starts_with("--") && option.find('=') == option.npos) ? 2 : 1;
  }
  if (at < words.size()) std::rotate(words.begin(), words.begin() + at, words.begin() + at + 1);

  const std::string command = words.empty() ? "" : words[0];
  if (command == "serve") return ServeCommand(words);
  if (command == "load") return LoadCommand(words);
  if (command == "tail") return TailCommand(words);
  if (command == "--version" || command == "-V") {
    std::puts("columnar-ingest " COLUMNAR_TEXT_OF(COLUMNAR_RELEASE));
  } else if (command == "--help" || command == "-?" || command == "help") {
    std::fputs(kOverview, stdout);
  } else {
    throw UsageError(command.empty() ? "name a command" : "unknown command " + command);
  }
  return 0;
}

}  // namespace
}  // namespace columnar::ingest

int main(int count, char** words) {
  using namespace columnar::ingest;
  try {
    return Run(std::span(words, count).subspan(1));
  } catch (const UsageError& error) {
    Report(std::string(error.what()) + "\nTry \"columnar-ingest --help\".");
    return 2;
  } catch (const std::exception& error) {
    Report(error.what());
    return 1;
  }
}
