#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace columnar {

// One entry of an option such as 'host, "Event Time" DESC NULLS LAST'.
struct ListedColumn {
  std::string name;
  bool descending = false;
  bool nulls_first = false;
};

// Names follow SQL's rules of case and quoting, but keywords need no quotes. Returns nothing if
// the text is malformed.
std::optional<std::vector<ListedColumn>> ParseColumnList(std::string_view text,
                                                         bool allow_directions);

std::string FormatColumnList(const std::vector<ListedColumn>& columns);

}  // namespace columnar
