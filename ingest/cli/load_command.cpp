#include <unistd.h>

#include <algorithm>

#include "ingest/cli/arguments.h"
#include "ingest/cli/commands.h"
#include "ingest/load/interruption.h"
#include "ingest/load/loader.h"
#include "ingest/streams/transcode.h"

namespace columnar::ingest {
namespace {

constexpr const char* kLoadIntroduction = R"(Usage: columnar-ingest load [OPTION...] [FILE...]

Loads log files, plain or compressed with gzip, zstd or xz. With no file, or for -, it reads
standard input. What has been loaded of a file before is not loaded again.)";

template <typename Value>
Value Choice(const std::string& option, const std::string& word,
             std::initializer_list<std::pair<const char*, Value>> choices) {
  std::string names;
  for (const auto& [name, value] : choices) {
    if (word == name) return value;
    names.append(names.empty() ? "" : ", ").append(name);
  }
  throw UsageError(option + " takes one of " + names);
}

void AddTimeOptions(Arguments& arguments, TimeOptions& time, std::string& zone) {
  arguments.Add("time-format", "FORMAT", "as for strptime, with %f for a fraction; or none",
                [&](const std::string& format) {
                  const auto has = [&](std::initializer_list<const char*> fields) {
                    return std::ranges::any_of(fields, [&](const char* field) {
                      return format.find(field) != format.npos;
                    });
                  };
                  // That word is a format which no time has.
                  if (format != "none" && !has({"%d", "%e", "%D", "%F", "%j", "%c"})) {
                    throw UsageError("--time-format needs a date, as in '%d.%m.%Y %H:%M:%S'");
                  }
                  time.format = format;
                });
  arguments.Add("date-order", "ORDER", "ymd, dmy or mdy, for dates such as 01/02/03",
                [&](const std::string& word) {
                  time.orders = Choice<DateOrders>(
                      "--date-order", word,
                      {{"ymd", kYearMonthDay}, {"dmy", kDayMonthYear}, {"mdy", kMonthDayYear}});
                });
  arguments.AddText("zone", "ZONE", "of times that name none (default: this machine's)", zone);
  arguments.AddNumber("year",
                      "of the first entry, if times have none (default: by the file's date)", 1970,
                      9998, [&](int year) { time.year = year; });
}

}  // namespace

int LoadCommand(std::span<char*> words) {
  ConnectionOptions connection;
  LoadOptions options;
  std::string zone;
  Arguments arguments(kLoadIntroduction, connection);
  arguments.AddText("table", "NAME", "otel_logs, or a table like it; created if it is missing",
                    options.table, 't');
  arguments.AddFlag("follow", "go on loading what is added, also after a rotation", options.follows,
                    'f');
  arguments.AddFlag("again", "load all of each file, even what was loaded before",
                    options.loads_again);
  arguments.AddText("service", "NAME",
                    "the service_name (default: the entry's, or the file's name)", options.service);
  arguments.Add("format", "FORMAT", "auto, text, lines, json, logfmt, syslog, access or container",
                [&](const std::string& word) {
                  options.format = Choice<Format>("--format", word,
                                                  {{"auto", Format::kAuto},
                                                   {"text", Format::kText},
                                                   {"lines", Format::kLines},
                                                   {"json", Format::kJson},
                                                   {"logfmt", Format::kLogfmt},
                                                   {"syslog", Format::kSyslog},
                                                   {"access", Format::kAccess},
                                                   {"container", Format::kContainer}});
                });
  arguments.AddText("encoding", "NAME", "as iconv names it, such as CP1252 (default: UTF-8)",
                    options.encoding);
  AddTimeOptions(arguments, options.time, zone);

  std::vector<std::string> paths = arguments.Parse(words);
  if (paths.empty() && isatty(STDIN_FILENO) != 0) throw UsageError("name a file, or pipe one in");
  if (paths.empty()) paths.emplace_back("-");
  if (options.follows && options.loads_again) throw UsageError("--again cannot go with --follow");
  if (!options.encoding.empty()) Transcoding(options.encoding, nullptr);
  options.time.zone = zone.empty() ? cctz::local_time_zone() : ZoneNamed(zone);
  const std::string local = options.time.zone.lookup(std::chrono::system_clock::now()).abbr;

  CatchInterruption();
  return LoadFiles(connection, options, paths, zone.empty() ? "this machine's (" + local + ")" : "")
             ? 0
             : 1;
}

}  // namespace columnar::ingest
