#include "ingest/formats/access_log.h"

#include <algorithm>

#include "ingest/formats/severity.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {
namespace {

// With its escapes as they are, and empty if there is none.
std::string_view TakeQuotedField(std::string_view& text) {
  if (!TakePrefix(text, "\"")) return {};
  size_t end = 0;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  const std::string_view field = text.substr(0, end);
  text.remove_prefix(std::min(text.size(), end + 2));
  return field;
}

}  // namespace

std::optional<AccessLine> AccessLine::Parse(std::string_view line) {
  constexpr size_t kLongestAddresses = 600;
  const size_t bracket = line.substr(0, kLongestAddresses).find(" [");
  if (bracket == std::string_view::npos) return {};
  std::string_view before = line.substr(0, bracket);
  std::string_view rest = line.substr(bracket + 2);
  const std::optional<WrittenTime> time = FindTime(rest, "", 1);
  if (!time) return {};
  rest.remove_prefix(time->end());
  if (!TakePrefix(rest, "] ") || !rest.starts_with('"')) return {};

  AccessLine access;
  access.time = *time;
  access.time.begin = bracket + 2;
  if (std::ranges::count(before, ' ') == 3) access.server = TakeUntil(before, ' ');
  access.client = TakeUntil(before, ' ');
  TakeUntil(before, ' ');
  access.user = before;
  access.request = TakeQuotedField(rest);
  access.status = ParseNumber<int>(TakeUntil(rest, ' ')).value_or(0);
  access.bytes = ParseNumber<int64_t>(TakeUntil(rest, ' '));
  access.referrer = TakeQuotedField(rest);
  access.agent = TakeQuotedField(rest);
  return access.status > 0 ? std::optional(access) : std::nullopt;
}

void AccessLine::AddTo(LogRecord& record) const {
  const auto add = [&](std::string_view key, std::string_view value) {
    if (value != "-") record.attributes.TextIfAny(key, value);
  };
  add("server.address", server);
  add("client.address", client);
  add("user.name", user);
  std::string_view rest = request;
  const std::string_view method = TakeUntil(rest, ' ');
  if (!rest.empty() && std::all_of(method.begin(), method.end(), IsUpper)) {
    std::string_view query = rest.substr(0, rest.rfind(" HTTP/"));
    add("http.request.method", method);
    add("url.path", TakeUntil(query, '?'));
    add("url.query", query);
  }
  record.attributes.Integer("http.response.status_code", status);
  if (bytes) record.attributes.Integer("http.response.body.size", *bytes);
  add("http.request.header.referer", referrer);
  add("user_agent.original", agent);
  OfferSeverity(record, status >= 500 ? kError : status >= 400 ? kWarn : kInfo);
}

}  // namespace columnar::ingest
