#include "index/searched_text.h"

#include "base/error.h"

namespace columnar {

bool IsSearchableEncoding() {
  return GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII;
}

void RequireSearchableEncoding() {
  if (IsSearchableEncoding()) return;
  throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
              Format("text search is not supported in a database with encoding %s",
                     GetDatabaseEncodingName()))
      .Hint("Create the database with ENCODING 'UTF8'.");
}

std::optional<std::string_view> TextOfJsonb(Datum value) {
  Jsonb* document = DatumGetJsonbP(value);
  JsonbValue scalar;
  if (JsonbExtractScalar(&document->root, &scalar)) {
    if (scalar.type == jbvNull) return std::nullopt;
    if (scalar.type == jbvString) {
      return std::string_view(scalar.val.string.val, scalar.val.string.len);
    }
  }
  return JsonbToCString(nullptr, &document->root, static_cast<int>(VARSIZE(document)));
}

}  // namespace columnar
