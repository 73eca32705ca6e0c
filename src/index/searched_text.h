#pragma once

// From PostgreSQL's values to the text that is searched. These call PostgreSQL unguarded.

#include <optional>
#include <string_view>

#include "pg/postgres.h"

namespace columnar {

// Whether the database's bytes can be read as UTF-8.
bool IsSearchableEncoding();
// Throws otherwise, naming the encoding.
void RequireSearchableEncoding();

// The bytes of a text or any other varlena, detoasted in the current memory context.
inline std::string_view VarlenaBytes(Datum value) {
  const varlena* plain = PG_DETOAST_DATUM_PACKED(value);
  return {VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain)};
}

inline Datum MakeVarlena(std::string_view bytes) {
  return PointerGetDatum(cstring_to_text_with_len(bytes.data(), static_cast<int>(bytes.size())));
}

// What the ->> operator makes of a jsonb value: nothing for JSON's null.
std::optional<std::string_view> TextOfJsonb(Datum value);

}  // namespace columnar
