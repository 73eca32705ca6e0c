#include "ingest/load/reading.h"

#include <filesystem>

#include "ingest/formats/survey.h"
#include "ingest/load/line_cutter.h"
#include "ingest/records/ascii.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

constexpr size_t kSampleBytes = size_t{256} << 10;

// shop for shop.log.2.gz
std::string ServiceOfFile(const std::filesystem::path& path) {
  const std::string name = path.filename();
  return name.substr(0, name.find('.', 1));
}

bool IsJsonArray(std::string_view start) {
  for (const char* mark : {"[", "{", "\""}) {
    if (!TakePrefix(start = Trimmed(start), mark)) return false;
  }
  return true;
}

}  // namespace

std::string StoredPath(const std::string& path) {
  return path == "-" ? path : Visible(std::filesystem::absolute(path).lexically_normal().string());
}

Reading::Reading(LogFile& file, PeekingSource& source, const LoadOptions& options)
    : format(options.format), time(options.time), has_stated_service(!options.service.empty()) {
  const bool has_name = file.path() != "-" && !file.is_pipe();
  origin.service_name =
      has_stated_service || !has_name ? options.service : ServiceOfFile(file.path());
  if (has_name) origin.resource_attributes.Text("log.file.path", StoredPath(file.path()));

  while (source.peeked().size() < kSampleBytes && !file.IsIdleFor(std::chrono::milliseconds(300)) &&
         source.PeekMore()) {
  }
  if ((format == Format::kAuto || format == Format::kJson) && IsJsonArray(source.peeked())) {
    throw Refusal(
        "it is a JSON array, not an object a line: pipe it through jq -c '.[]', or add --format "
        "text");
  }
  is_settled = source.peeked().size() >= kSampleBytes;
  also_cuts_at_cr = LineCutter::HasOnlyCr(source.peeked());

  // A file is read on until some date, such as a 13th, shows the order of them all.
  Survey survey(time.format);
  const std::unique_ptr<ByteSource> text =
      file.is_pipe() ? std::unique_ptr<ByteSource>(std::make_unique<MemorySource>(source.peeked()))
                     : file.ReadFrom(0);
  LineCutter cutter({}, also_cuts_at_cr);
  const auto needs_more = [&] {
    return cutter.next_place().offset < kSampleBytes ||
           (time.orders == kAnyDateOrder && survey.is_order_open());
  };
  while (needs_more()) {
    if (!cutter.Fill(*text)) {
      if (const auto line = cutter.TakeRest()) survey.Add(line->text);
      break;
    }
    while (const auto line = cutter.Next()) survey.Add(line->text);
    cutter.Release(cutter.next_place().offset);
  }
  if (time.orders == kAnyDateOrder) time.orders = survey.orders();
  inner_layouts = survey.inner_layouts();

  EntryReader reader(format, inner_layouts);
  reader.set_time_format(time.format);
  Calendar calendar(time, file.modified_at());
  LogRecord record;
  try {
    const std::string& line = survey.first_timed_line();
    first_time = EntryReader::Read(line, reader.ShapeOf(line), &calendar, record);
  } catch (const AmbiguousTime&) {
    first_time.reset();  // The load will say so, with the line's number.
  }
}

}  // namespace columnar::ingest
