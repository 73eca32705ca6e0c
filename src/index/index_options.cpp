#include "index/index_options.h"

#include <array>

#include "pg/guard.h"

namespace columnar {
namespace {

// The strings are offsets from the start of the struct, or 0 if not given.
struct StoredIndexOptions {
  int32 varlena_header;
  int parser;
  int stopwords;
  int char_filter;
  bool lower_case;
  bool support_phrase;
};

relopt_kind index_option_kind;

PartSpec SpecOfOptions(const bytea* bytes) {
  if (bytes == nullptr) return {Analysis()};
  const auto* options = reinterpret_cast<const StoredIndexOptions*>(bytes);
  const auto string_at = [bytes](int offset, const char* otherwise) {
    return offset == 0 ? otherwise : reinterpret_cast<const char*>(bytes) + offset;
  };
  return {Analysis(string_at(options->parser, "log"), options->lower_case,
                   string_at(options->stopwords, ""), string_at(options->char_filter, "")),
          options->support_phrase};
}

}  // namespace

// The exclusive lock means that nobody still reads or writes parts under the old options.
void DefineIndexOptions() {
  const relopt_kind kind = index_option_kind = add_reloption_kind();
  add_string_reloption(kind, "parser", "How text is cut into tokens", nullptr, nullptr,
                       AccessExclusiveLock);
  add_string_reloption(kind, "stopwords", "Tokens to leave out", nullptr, nullptr,
                       AccessExclusiveLock);
  add_string_reloption(kind, "char_filter", "Characters to treat as spaces", nullptr, nullptr,
                       AccessExclusiveLock);
  add_bool_reloption(kind, "lower_case", "Whether tokens are lower-cased", true,
                     AccessExclusiveLock);
  add_bool_reloption(kind, "support_phrase", "Whether token positions are stored", true,
                     AccessExclusiveLock);
}

bytea* ParseIndexOptions(Datum options, bool validate) {
  static const std::array<relopt_parse_elt, 5> kFields = [] {
    std::array<relopt_parse_elt, 5> fields{};
    size_t count = 0;
    const auto add = [&](const char* name, relopt_type type, int offset) {
      relopt_parse_elt& field = fields[count++];
      field.optname = name;
      field.opttype = type;
      field.offset = offset;
    };
    add("parser", RELOPT_TYPE_STRING, offsetof(StoredIndexOptions, parser));
    add("stopwords", RELOPT_TYPE_STRING, offsetof(StoredIndexOptions, stopwords));
    add("char_filter", RELOPT_TYPE_STRING, offsetof(StoredIndexOptions, char_filter));
    add("lower_case", RELOPT_TYPE_BOOL, offsetof(StoredIndexOptions, lower_case));
    add("support_phrase", RELOPT_TYPE_BOOL, offsetof(StoredIndexOptions, support_phrase));
    return fields;
  }();
  return pg::Entry([&] {
    auto* parsed = static_cast<bytea*>(build_reloptions(options, validate, index_option_kind,
                                                        sizeof(StoredIndexOptions), kFields.data(),
                                                        kFields.size()));
    if (validate) SpecOfOptions(parsed);
    return parsed;
  });
}

PartSpec TextSpecOf(Relation index) { return SpecOfOptions(index->rd_options); }

}  // namespace columnar
