#include "pg/collations.h"

#include <map>

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

namespace columnar {
namespace {

// Null unless the C library provides the collation.
const char* LibraryLocaleName(Oid collation) {
  const bool is_default = collation == DEFAULT_COLLATION_OID;
  const int cache = is_default ? DATABASEOID : COLLOID;
  HeapTuple tuple = SearchSysCache1(cache, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));
  if (tuple == nullptr) return nullptr;
  const char provider = is_default
                            ? reinterpret_cast<Form_pg_database>(GETSTRUCT(tuple))->datlocprovider
                            : reinterpret_cast<Form_pg_collation>(GETSTRUCT(tuple))->collprovider;
  bool is_null = true;
  const Datum name = SysCacheGetAttr(
      cache, tuple, is_default ? Anum_pg_database_datcollate : Anum_pg_collation_collcollate,
      &is_null);
  const char* copy =
      provider == COLLPROVIDER_LIBC && !is_null ? TextDatumGetCString(name) : nullptr;
  ReleaseSysCache(tuple);
  return copy;
}

// From glibc 2.35 on, C.UTF-8 is defined as the order of code points, which PostgreSQL does not
// know.
bool IsCodePointLocale([[maybe_unused]] const char* name) {
#ifdef __GLIBC__
  return name != nullptr && GetDatabaseEncoding() == PG_UTF8 &&
         (pg_strcasecmp(name, "C.UTF-8") == 0 || pg_strcasecmp(name, "C.utf8") == 0) &&
         strverscmp(gnu_get_libc_version(), "2.35") >= 0;
#else
  return false;
#endif
}

}  // namespace

bool CollatesAsBytes(Oid collation) {
  if (!OidIsValid(collation)) return false;
#if PG_VERSION_NUM >= 180000
  if (pg_newlocale_from_collation(collation)->collate_is_c) return true;
#else
  if (lc_collate_is_c(collation)) return true;
#endif
  return IsCodePointLocale(LibraryLocaleName(collation));
}

locale_t pg::LibraryLocaleOf(Oid collation) {
  static std::map<std::string, locale_t, std::less<>> locales;
  const char* name = OidIsValid(collation) ? LibraryLocaleName(collation) : nullptr;
  if (name == nullptr) return nullptr;
  locale_t& locale = locales[name];
  if (locale == nullptr) locale = newlocale(LC_COLLATE_MASK | LC_CTYPE_MASK, name, nullptr);
  return locale;
}

}  // namespace columnar
