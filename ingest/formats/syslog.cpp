#include "ingest/formats/syslog.h"

#include "ingest/formats/severity.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {

void ReadSyslogHeader(std::string_view line, const WrittenTime& time, LogRecord& record) {
  std::string_view before = line.substr(0, time.begin);
  std::string_view after = line.substr(time.end());
  std::optional<uint8_t> priority;
  if (TakePrefix(before, "<")) priority = ParseNumber<uint8_t>(TakeUntil(before, '>'));
  const bool is_rfc5424 = priority && TakePrefix(before, "1 ");
  const bool has_syslog_time =
      time.layout == WrittenTime::Layout::kMonthName
          ? time.numbers[0] == 0 && !IsDigit(time.text[1])
          : time.utc_offset && time.text.find('T') != std::string_view::npos;
  if (!before.empty() || !has_syslog_time || !TakePrefix(after, " ")) return;
  if (priority) OfferSeverity(record, SeverityOfSyslog(*priority));

  const std::string_view host = TakeUntil(after, ' ');
  std::string_view program = TakeUntil(after, ' ');
  std::string_view process;
  if (is_rfc5424) {
    process = TakeUntil(after, ' ');
  } else {
    if (!program.ends_with(':') || host.empty() || !IsLetterOrDigit(host[0]) ||
        (!IsDigit(host[0]) && SeverityNamed(host) != 0)) {
      return;
    }
    process = program.substr(0, program.size() - 1);
    program = TakeUntil(process, '[');
    process = TakeUntil(process, ']');
  }
  if (host != "-") record.attributes.TextIfAny("host.name", host);
  if (program != "-") record.service_name = program;
  record.attributes.IntegerIfAny("process.pid", ParseNumber<int64_t>(process).value_or(0));
}

}  // namespace columnar::ingest
