#include "options/column_list.h"

#include <algorithm>

#include "pg/guard.h"

namespace columnar {
namespace {

class ColumnListReader {
 public:
  explicit ColumnListReader(std::string_view text) : rest_(text) { SkipSpace(); }

  bool AtEnd() const { return rest_.empty(); }

  bool TakeComma() {
    if (!rest_.starts_with(',')) return false;
    Advance(1);
    return true;
  }

  bool TakeKeyword(std::string_view keyword) {
    if (WordLength() != keyword.size() ||
        pg_strncasecmp(rest_.data(), keyword.data(), keyword.size()) != 0) {
      return false;
    }
    Advance(keyword.size());
    return true;
  }

  // Empty if no name follows.
  std::string TakeName() {
    std::string name = rest_.starts_with('"') ? TakeQuotedName() : TakeBareName();
    const int length = static_cast<int>(name.size());
    name.resize(pg_mbcliplen(name.c_str(), length, NAMEDATALEN - 1));
    return name;
  }

 private:
  static constexpr std::string_view kSpace = " \t\r\n";

  size_t WordLength() const { return std::min(rest_.find_first_of(" \t\r\n,\""), rest_.size()); }

  void SkipSpace() { rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpace), rest_.size())); }

  void Advance(size_t count) {
    rest_.remove_prefix(count);
    SkipSpace();
  }

  std::string TakeBareName() {
    std::string name(rest_.substr(0, WordLength()));
    for (char& letter : name) letter = static_cast<char>(pg_ascii_tolower(letter));
    Advance(name.size());
    return name;
  }

  std::string TakeQuotedName() {
    std::string name;
    for (size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == '"' && (++i == rest_.size() || rest_[i] != '"')) {
        Advance(i);
        return name;
      }
      name += rest_[i];
    }
    return {};
  }

  std::string_view rest_;
};

bool ReadDirection(ColumnListReader& reader, ListedColumn& column) {
  column.descending = !reader.TakeKeyword("asc") && reader.TakeKeyword("desc");
  column.nulls_first = column.descending;
  if (!reader.TakeKeyword("nulls")) return true;
  column.nulls_first = reader.TakeKeyword("first");
  return column.nulls_first || reader.TakeKeyword("last");
}

std::string QuoteListedName(const std::string& name) {
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos) {
    return name;
  }
  return pg::Call([&] { return quote_identifier(name.c_str()); });
}

}  // namespace

std::optional<std::vector<ListedColumn>> ParseColumnList(std::string_view text,
                                                         bool allow_directions) {
  std::vector<ListedColumn> columns;
  ColumnListReader reader(text);
  if (reader.AtEnd()) return columns;
  do {
    ListedColumn column{.name = reader.TakeName()};
    if (column.name.empty() || (allow_directions && !ReadDirection(reader, column))) return {};
    columns.push_back(std::move(column));
  } while (reader.TakeComma());
  if (!reader.AtEnd()) return {};
  return columns;
}

std::string FormatColumnList(const std::vector<ListedColumn>& columns) {
  std::string text;
  for (const ListedColumn& column : columns) {
    if (!text.empty()) text += ", ";
    text += QuoteListedName(column.name);
    if (column.descending) text += " DESC";
    if (column.nulls_first != column.descending) {
      text += column.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    }
  }
  return text;
}

}  // namespace columnar
