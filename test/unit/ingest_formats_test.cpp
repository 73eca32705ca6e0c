#include <gtest/gtest.h>

#include "ingest/formats/entry_assembler.h"
#include "ingest/formats/survey.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {
namespace {

constexpr Instant kWrittenBy{1'772'400'000 * kMicrosInSecond};  // The evening of 2026-03-01.

struct ReadEntry {
  std::string time;  // In UTC, or empty.
  LogRecord record;
};

std::vector<ReadEntry> ReadLog(std::string_view text, TimeOptions options = {}) {
  Survey survey("");
  for (std::string_view rest = text; !rest.empty();) survey.Add(TakeUntil(rest, '\n'));
  options.orders = survey.orders();
  EntryReader reader(Format::kAuto, survey.inner_layouts());
  Calendar calendar(options, kWrittenBy);
  std::vector<ReadEntry> entries;
  EntryAssembler assembler(reader, calendar, [&](const LogRecord& record, bool has_time) {
    const std::chrono::nanoseconds nanos(record.time.micros * 1000 + record.time.nanos);
    const std::string time = cctz::format(
        "%F %H:%M:%E*S", cctz::time_point<std::chrono::nanoseconds>(nanos), cctz::utc_time_zone());
    entries.push_back({has_time ? time : "", record});
  });
  for (int64_t number = 1; !text.empty(); ++number)
    assembler.Add(TakeUntil(text, '\n'), {0, number});
  assembler.Finish();
  return entries;
}

std::vector<std::string> BodiesOf(std::string_view text) {
  std::vector<std::string> bodies;
  for (const ReadEntry& entry : ReadLog(text)) bodies.push_back(entry.record.body);
  return bodies;
}

TEST(IngestFormats, FindsTimesAndLevels) {
  const std::array<const char*, 3> cases[] = {
      {"2026-03-01T13:00:00.123456789+01:00 info up", "2026-03-01 12:00:00.123456789", "INFO"},
      {"2026-03-01 12:00:00,978 - WARN  [main] an error", "2026-03-01 12:00:00.978", "WARN"},
      {"2026/03/01 12:00:00 [crit] 7#7: open() failed", "2026-03-01 12:00:00", "FATAL"},
      {"2026-03-01 07:00:00.5 EST [7] ERROR:  no", "2026-03-01 12:00:00.5", "ERROR"},
      {"2026-03-01 12:00:00 -12 degrees", "2026-03-01 12:00:00", ""},
      {"2026-03-01 12:00:00 GET /error gave no error", "2026-03-01 12:00:00", ""},
      {"[Sun Mar 01 12:00:00.25 2026] [core:error] x", "2026-03-01 12:00:00.25", "ERROR"},
      {"Sun Mar  1 13:00:00 CET 2020 done", "2020-03-01 12:00:00", ""},
      {"Sun, 01 Mar 2026 12:00:00 GMT done", "2026-03-01 12:00:00", ""},
      {"Mar 01, 2026 12:05:00 AM a.B run\nSEVERE: no", "2026-03-01 00:05:00", "ERROR"},
      {"7:M 01 Mar 2026 12:00:00.1 * Ready", "2026-03-01 12:00:00.1", ""},
      {"Feb 29 12:00:00 CET sshd[1]: leap", "2024-02-29 12:00:00", ""},
      {"E0301 12:00:00.000001 7 main.go:1] no", "2026-03-01 12:00:00.000001", "ERROR"},
      {"E, [2026-03-01T12:00:00 #7] ERROR -- : no", "2026-03-01 12:00:00", "ERROR"},
      {"\x1B[2m2026-03-01T12:00:00Z\x1B[0m \x1B[33mWARN\x1B[0m", "2026-03-01 12:00:00", "WARN"},
      {"DEBUG 20260301T120000 x", "2026-03-01 12:00:00", "DEBUG"},
      {"260301 120000 7 INFO x", "2026-03-01 12:00:00", "INFO"},
      {"28.02.2026 12:00:00 x", "2026-02-28 12:00:00", ""},
      {"2/28/2026 1:00:00 PM x", "2026-02-28 13:00:00", ""},
      {"1772366400.25 200 TCP_MISS", "2026-03-01 12:00:00.25", ""},
      {"node7 rack.2025-01-01_00:00:00 2026-03-01-12.00.00.5 x", "2026-03-01 12:00:00.5", ""},
      {"<11>1 2026-03-01T12:00:00Z host app 7 - - INFO", "2026-03-01 12:00:00", "ERROR"},
      {R"(ts=2026-03-01T12:00:00Z level=warn msg="an ERROR")", "2026-03-01 12:00:00", "WARN"},
      {R"({"ts":1772366400123456789,"level":30})", "2026-03-01 12:00:00.123456789", "INFO"},
      {R"({"__REALTIME_TIMESTAMP":"1772366400000001","PRIORITY":"4"})",
       "2026-03-01 12:00:00.000001", "WARN"},
      {R"({"ts":1772366400.123456789})", "2026-03-01 12:00:00.123456789", ""},
      {"2026-03-01 12:00:00 UTC+5:30 x", "2026-03-01 06:30:00", ""},
      {R"({"time":12.5,"msg":"took"})", "", ""},
      {"2026-02-30 12:00:00 no such day", "", ""},
      {"10.1.2.33 12:00 version 1.2.3", "", ""}};
  for (const auto& [text, time, level] : cases) {
    const std::vector<ReadEntry> entries = ReadLog(text);
    ASSERT_EQ(entries.size(), 1U) << text;
    EXPECT_EQ(entries[0].time, time) << text;
    EXPECT_EQ(entries[0].record.severity_text, level) << text;
  }
}

TEST(IngestFormats, DoesNotGuess) {
  for (const char* line :
       {"17/06/09 20:10:40 x", "01.02.2026 12:00:00 x", "2026-03-01 12:00:00 IST x"}) {
    EXPECT_THROW(ReadLog(line), Refusal) << line;
  }
  EXPECT_EQ(ReadLog("02/02/2026 12:00:00 x")[0].time, "2026-02-02 12:00:00");
  for (const ReadEntry& entry : ReadLog("start\nkeeps all since 2020-01-01 00:00:00\nend")) {
    EXPECT_EQ(entry.time, "");
  }
}

TEST(IngestFormats, FollowsTheHourThatComesTwice) {
  TimeOptions paris;
  paris.zone = ZoneNamed("Europe/Paris");
  const auto entries =
      ReadLog("2025-10-26 02:59:00 a\n2025-10-26 02:01:00 b\n2025-10-26 02:58:00 c", paris);
  EXPECT_EQ(entries[0].time, "2025-10-26 00:59:00");
  EXPECT_EQ(entries[1].time, "2025-10-26 01:01:00");
  EXPECT_EQ(entries[2].time, "2025-10-26 01:58:00");
}

TEST(IngestFormats, TakesAttributes) {
  const std::array<const char*, 3> cases[] = {
      {"Mar  1 12:00:00 db1 sshd[42]: hello", "sshd", R"({"host.name":"db1","process.pid":42})"},
      {R"(::1 - ann [01/Mar/2026:12:00:00 +0000] "GET /a?b=1 HTTP/1.1" 404 7 "-" "x \"y\"")", "",
       R"({"client.address":"::1","user.name":"ann","http.request.method":"GET","url.path":"/a",)"
       R"("url.query":"b=1","http.response.status_code":404,"http.response.body.size":7,)"
       R"("user_agent.original":"x \\\"y\\\""})"},
      {R"(service=shop msg="a \"b\"\u00e9" empty=)", "shop",
       R"({"service":"shop","msg":"a \"b\"é","empty":""})"},
      {R"({"msg":"m","time":"2026-03-01T12:00:00Z","service":{"name":"shop"},"n":[1,null]})",
       "shop", R"({"service":{"name":"shop"},"n":[1,null]})"},
      {"{\n  \"msg\": \"m\",\n  \"at\": \"2020-01-01 00:00:00\"\n}", "",
       R"({"at":"2020-01-01 00:00:00"})"}};
  for (const auto& [text, service, attributes] : cases) {
    const LogRecord record = ReadLog(text).at(0).record;
    EXPECT_EQ(record.body, text[0] == '{' ? "m" : text);
    EXPECT_EQ(record.service_name, service);
    EXPECT_EQ(record.attributes.Closed(), attributes);
  }
}

TEST(IngestFormats, KeepsStackTracesWithTheirLines) {
  const char* traces[] = {
      "java.io.IOException: x\n\tat a.B.c(B.java:1)\nCaused by: y\n\t... 3 more",
      "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'id'\n\n"
      "During handling of the above exception, another exception occurred:\n\n"
      "Traceback (most recent call last):\n  File \"a.py\", line 2\nValueError: x",
      "\ngoroutine 1 [running]:\nmain.f(0x1)\n\t/a.go:5 +0x1\nmain.main()\n\t/a.go:9",
      "TypeError: x\n    at f (/a.js:1:1) {\n  code: 1\n}"};
  for (const std::string prefix : {"2026-03-01 12:00:00 ", ""}) {
    for (const char* trace : traces) {
      const std::string entry = std::string(prefix).append("failed\n").append(trace);
      const std::string next = prefix + "next";
      EXPECT_EQ(BodiesOf(std::string(entry).append("\n\n").append(next)),
                std::vector({entry, next}));
    }
  }
  EXPECT_EQ(BodiesOf("n1 2026-03-01 12:00 a\nn2 2026-03-01 12:00 b\nhub 2026-03-01 12:00 c").size(),
            3U);
  EXPECT_EQ(BodiesOf("  7 a\n  3 b").size(), 2U);
}

TEST(IngestFormats, UnwrapsContainerLogs) {
  const char* logs[] = {
      "2026-03-01T12:00:00.5Z stderr P ERROR lo\n2026-03-01T12:00:01Z stderr F ng\n"
      "2026-03-01T12:00:02Z stderr F \tat a\n2026-03-01T12:00:03Z stdout F {\"msg\":\"m\"}",
      R"({"log":"ERROR lo","stream":"stderr","time":"2026-03-01T12:00:00.5Z"}
{"log":"ng\n","stream":"stderr","time":"2026-03-01T12:00:01Z"}
{"log":"\tat a\r\n","stream":"stderr","time":"2026-03-01T12:00:02Z"}
{"log":"{\"msg\":\"m\"}\n","stream":"stdout","time":"2026-03-01T12:00:03Z"})"};
  for (const char* log : logs) {
    EXPECT_EQ(BodiesOf(log), std::vector<std::string>({"ERROR long\n\tat a", "m"}));
    const ReadEntry first = ReadLog(log)[0];
    EXPECT_EQ(first.time, "2026-03-01 12:00:00.5");
    EXPECT_EQ(first.record.severity_text, "ERROR");
    EXPECT_EQ(first.record.attributes.Closed(), R"({"log.iostream":"stderr"})");
  }
}

}  // namespace
}  // namespace columnar::ingest
