// columnar.load_log_file hands the lines of a file to COPY, escaped as COPY expects them. So
// defaults, constraints, triggers, partitions and bulk loading all work as they do for COPY.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "admin/log_lines.h"
#include "options/open_relation.h"
#include "pg/compat_upkeep.h"
#include "pg/guard.h"

namespace columnar {
namespace {

void AppendEscapedForCopy(std::string& out, std::string_view text) {
  size_t plain_start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    if (byte != '\\' && byte != '\t' && byte != '\r' && byte != '\n') continue;
    out.append(text, plain_start, i - plain_start);
    out += '\\';
    out += byte == '\t' ? 't' : byte == '\r' ? 'r' : byte == '\n' ? 'n' : '\\';
    plain_start = i + 1;
  }
  out.append(text, plain_start);
}

// COPY's data source takes no argument, so the innermost feed is found through a global.
class CopyFeed {
 public:
  CopyFeed(LogLines& lines, bool with_number, const char* path)
      : lines_(lines), with_number_(with_number), outer_(std::exchange(innermost_, this)) {
    if (path != nullptr) {
      row_end_ = "\t";
      AppendEscapedForCopy(row_end_, path);
    }
    row_end_ += '\n';
  }
  CopyFeed(const CopyFeed&) = delete;
  CopyFeed& operator=(const CopyFeed&) = delete;
  ~CopyFeed() { innermost_ = outer_; }

  static int Read(void* out, int /*least*/, int most) {
    return pg::Entry([&] { return innermost_->Fill(static_cast<char*>(out), most); });
  }

 private:
  // One line a call keeps the line number in COPY's error context equal to ours.
  int Fill(char* out, int most) {
    if (sent_ == row_.size() && !PrepareRow()) return 0;
    const size_t count = row_.copy(out, most, sent_);
    sent_ += count;
    return static_cast<int>(count);
  }

  bool PrepareRow() {
    const std::optional<std::string_view> line = lines_.Next();
    if (!line) return false;
    row_.clear();
    sent_ = 0;
    AppendEscapedForCopy(row_, *line);
    if (with_number_) row_.append("\t").append(std::to_string(lines_.line_number()));
    row_ += row_end_;
    // COPY counts the bytes of the escaped rows, so the total has to follow.
    added_bytes_ += static_cast<int64_t>(row_.size()) - static_cast<int64_t>(line->size()) - 1;
    pgstat_progress_update_param(PROGRESS_COPY_BYTES_TOTAL, lines_.file_bytes() + added_bytes_);
    return true;
  }

  static inline CopyFeed* innermost_ = nullptr;

  LogLines& lines_;
  bool with_number_;
  CopyFeed* outer_;
  std::string row_end_;
  std::string row_;
  size_t sent_ = 0;
  int64_t added_bytes_ = 0;
};

struct LogColumns {
  const char* line;
  const char* number;
  const char* path;
};

std::vector<const char*> TextColumnsOf(Relation table, const LogColumns& taken) {
  std::vector<const char*> names;
  TupleDesc descriptor = RelationGetDescr(table);
  for (int i = 0; i < descriptor->natts; ++i) {
    const FormData_pg_attribute* column = TupleDescAttr(descriptor, i);
    const char* name = NameStr(column->attname);
    const auto is_it = [&](const char* other) { return other && strcmp(name, other) == 0; };
    if (column->attisdropped || column->attgenerated != '\0' || is_it(taken.number) ||
        is_it(taken.path)) {
      continue;
    }
    const Oid type = pg::Call([&] { return getBaseType(column->atttypid); });
    if (type == TEXTOID || type == VARCHAROID) names.push_back(name);
  }
  return names;
}

const char* DefaultLineColumn(Relation table, const LogColumns& taken) {
  std::vector<const char*> names = TextColumnsOf(table, taken);
  const bool has_text = !names.empty();
  if (names.size() > 1) {
    std::erase_if(names, [](std::string_view name) {
      return name != "line" && name != "body" && name != "message";
    });
  }
  if (names.size() == 1) return names.front();
  throw Error(has_text ? ERRCODE_AMBIGUOUS_COLUMN : ERRCODE_UNDEFINED_COLUMN,
              Format(has_text ? "table \"%s\" has several text columns that could take the lines"
                              : "table \"%s\" has no text column to take the lines",
                     RelationGetRelationName(table)))
      .Hint("Name the column, as in line_column => 'body'.");
}

int EncodingNamed(const char* name) {
  if (name == nullptr) return GetDatabaseEncoding();
  const int encoding = pg_char_to_encoding(name);
  if (encoding >= 0) return encoding;
  throw Error(ERRCODE_INVALID_PARAMETER_VALUE, Format("invalid encoding name \"%s\"", name));
}

// The checks of COPY FROM. Returns the column list for it.
List* CheckCopyInto(ParseState* state, Relation table, const LogColumns& columns) {
  List* names = NIL;
  for (const char* name : {columns.line, columns.number, columns.path}) {
    if (name != nullptr) names = lappend(names, makeString(pstrdup(name)));
  }
  pg::AddInsertTarget(state, table, names);
  if (check_enable_rls(RelationGetRelid(table), InvalidOid, false) == RLS_ENABLED) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("loading a file is not supported with row-level security"),
            errhint("Use INSERT statements instead."));
  }
  if (!table->rd_islocaltemp) PreventCommandIfReadOnly("columnar.load_log_file()");
  PreventCommandIfParallelMode("columnar.load_log_file()");
  return names;
}

uint64_t LoadLogFile(Oid relation, const char* path, LogColumns columns, int encoding) {
  if (!pg::Call([] { return has_privs_of_role(GetUserId(), ROLE_PG_READ_SERVER_FILES); })) {
    throw Error(ERRCODE_INSUFFICIENT_PRIVILEGE, "permission denied to load a file on the server")
        .Detail("Only roles with privileges of the \"pg_read_server_files\" role may do so.")
        .Hint("Anyone can load a file on the client with the program columnar-ingest.");
  }
  const OpenRelation table(relation, RowExclusiveLock);
  if (columns.line == nullptr) columns.line = DefaultLineColumn(table.get(), columns);
  ParseState* state = pg::Call([] { return make_parsestate(nullptr); });
  List* names = pg::Call([&] { return CheckCopyInto(state, table.get(), columns); });

  LogLines lines(path, encoding);
  const CopyFeed feed(lines, columns.number != nullptr, columns.path != nullptr ? path : nullptr);
  return pg::Call([&] {
    // As for any volatile function, each call is a command of its own.
    CommandCounterIncrement();
    PushCopiedSnapshot(GetTransactionSnapshot());
    UpdateActiveSnapshotCommandId();
    auto* encoding_name = reinterpret_cast<Node*>(makeString(pstrdup(GetDatabaseEncodingName())));
    List* options = lappend(NIL, makeDefElem(pstrdup("encoding"), encoding_name, -1));
    CopyFromState copy =
        BeginCopyFrom(state, table.get(), nullptr, nullptr, false, CopyFeed::Read, names, options);
    const uint64_t rows = CopyFrom(copy);
    EndCopyFrom(copy);
    PopActiveSnapshot();
    CommandCounterIncrement();
    if (lines.escaped_lines() > 0) {
      ereport(NOTICE,
              errmsg("lines with zero or invalid bytes, which were kept as \\xNN: %lld",
                     static_cast<long long>(lines.escaped_lines())),
              errhint("If the file has another encoding, name it, as in encoding => 'WIN1252'."));
    }
    return rows;
  });
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_load_log_file) {
  if (PG_ARGISNULL(0) || PG_ARGISNULL(1)) {
    throw Error(ERRCODE_NULL_VALUE_NOT_ALLOWED, "the table and the path must not be null");
  }
  const auto name_argument = [&](int position) -> const char* {
    return PG_ARGISNULL(position) ? nullptr : NameStr(*PG_GETARG_NAME(position));
  };
  const char* path = text_to_cstring(PG_GETARG_TEXT_PP(1));
  const LogColumns columns{name_argument(2), name_argument(3), name_argument(4)};
  PG_RETURN_INT64(LoadLogFile(PG_GETARG_OID(0), path, columns, EncodingNamed(name_argument(5))));
}

}  // namespace columnar
