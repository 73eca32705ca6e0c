#include "copy/copy_rows.h"

#include <algorithm>
#include <atomic>

#include "base/cancel.h"
#include "base/team.h"
#include "copy/copy_input.h"
#include "copy/describe_format.h"
#include "copy/row_finisher.h"
#include "parse/row_parser.h"
#include "pg/guard.h"
#include "table/write/load_limits.h"

namespace columnar {
namespace {

// A piece and its columns stay in a core's cache.
constexpr size_t kPieceBytes = size_t{256} << 10;
constexpr size_t kPiecesForLane = 4;
// A row is parsed anew in each round until it is whole, so longer ones are left to PostgreSQL.
constexpr size_t kMaxRowBytes = size_t{16} << 20;
// Beyond this, the backend's own share of the work is the limit.
constexpr unsigned kMaxParsingLanes = 16;

// Jumps.
bool MayFreeze(Relation table) {
  InvalidateCatalogSnapshot();
  const SubTransactionId current = GetCurrentSubTransactionId();
  return ThereAreNoPriorRegisteredSnapshots() && ThereAreNoReadyPortals() &&
         (table->rd_createSubid == current || pg::NewFileSubtransaction(table) == current);
}

bool HasUsualOptions(const CopyFromStateData& copy) {
  const CopyFormatOptions& options = copy.opts;
  if (copy.attnumlist == NIL || copy.volatile_defexprs || options.convert_selectively ||
      pg::HasLaterCopyOptions(options)) {
    return false;
  }
  if (options.csv_mode && std::strpbrk(options.quote, "\r\n") != nullptr) return false;
  if (options.csv_mode && std::strpbrk(options.escape, "\r\n") != nullptr) return false;
  return !options.freeze || pg::Call([&] { return MayFreeze(copy.rel); });
}

// Adds the line and the column to errors, for a scope.
class CopyErrorContext {
 public:
  explicit CopyErrorContext(CopyFromState copy)
      : callback_{error_context_stack, CopyFromErrorCallback, copy} {
    error_context_stack = &callback_;
  }
  CopyErrorContext(const CopyErrorContext&) = delete;
  CopyErrorContext& operator=(const CopyErrorContext&) = delete;
  ~CopyErrorContext() { error_context_stack = callback_.previous; }

 private:
  ErrorContextCallback callback_;
};

class UsualRowLoader {
 public:
  UsualRowLoader(CopyFromState copy, EState* state, CopyInput& input, unsigned lanes)
      : copy_(copy),
        input_(input),
        insert_(state, pg::Call([&] { return pg::OpenCopyTarget(*copy, state); }),
                {pg::Call([] { return GetCurrentCommandId(true); }), copy->opts.freeze},
                &copy->cur_lineno),
        format_(DescribeFormat(*copy, insert_.types())),
        finisher_(copy, state, format_, insert_),
        team_(lanes) {
    for (unsigned lane = 0; lane < lanes; ++lane) parsers_.push_back(RowParser::For(format_));
  }

  uint64_t Run() {
    const CopyErrorContext context(copy_);
    for (bool goes_on = true; goes_on;) {
      const std::string_view round = input_.NextRound();
      goes_on = !input_.IsLastRound() && round.size() < kMaxRowBytes + RoundBytes(team_.lanes());
      goes_on &= LoadRound(round);
      pgstat_progress_update_param(PROGRESS_COPY_TUPLES_PROCESSED,
                                   static_cast<int64>(insert_.rows()));
    }
    insert_.Finish();
    return insert_.rows();
  }

  static size_t RoundBytes(unsigned lanes) { return lanes * kPiecesForLane * kPieceBytes; }

 private:
  // These return false at something unusual.
  bool LoadRound(std::string_view round) {
    if (copy_->cur_lineno == 0 && !copy_->opts.binary) {
      const size_t line_end = round.find('\n');
      if (line_end == std::string_view::npos) return round.find('\r') + 1 >= round.size();
      format_.has_crlf = line_end > 0 && round[line_end - 1] == '\r';
      if (copy_->opts.header_line != COPY_HEADER_FALSE && !SkipHeader(round)) return false;
    }
    const std::vector<std::string_view> pieces = parsers_[0]->Cut(round, kPieceBytes);
    Parse(pieces);
    for (size_t i = 0; i < pieces.size(); ++i) {
      ParsedRows& rows = parsed_[i];
      finisher_.Insert(pieces[i], rows);
      Consume(rows.bytes());
      if (rows.has_unusual_rest) return false;
      // Only the last piece can end inside a usual row.
      if (rows.bytes() < pieces[i].size()) return i + 1 == pieces.size();
    }
    return true;
  }

  bool SkipHeader(std::string_view& round) {
    CopyFormat format = format_;
    for (FieldSpec& field : format.fields) field = {FieldType::kText, ValueKind::kBytes, {}, {}};
    ParsedRows header;
    RowParser::For(format)->Parse(round, true, header, 1);
    if (header.rows() == 0) return false;
    for (int i = 0; copy_->opts.header_line == COPY_HEADER_MATCH && i < std::ssize(header.fields);
         ++i) {
      const Column& name = header.fields[i].values;
      const auto* attribute =
          TupleDescAttr(RelationGetDescr(copy_->rel), list_nth_int(copy_->attnumlist, i) - 1);
      if (name.IsNull(0) || name.BytesAt(0) != NameStr(attribute->attname)) return false;
    }
    copy_->cur_lineno = header.lines[0];
    Consume(header.bytes());
    round.remove_prefix(header.bytes());
    return true;
  }

  void Parse(const std::vector<std::string_view>& pieces) {
    parsed_.resize(std::max(parsed_.size(), pieces.size()));
    const bool has_first_row = copy_->cur_lineno == 0;
    std::atomic<size_t> next = 0;
    const auto parse_pieces = [&](unsigned lane) {
      for (size_t i = next++; i < pieces.size(); i = next++) {
        CheckForCancel();
        parsers_[lane]->Parse(pieces[i], has_first_row && i == 0, parsed_[i]);
      }
    };
    if (pieces.size() <= kPiecesForLane) return parse_pieces(0);
    team_.Run([&](unsigned lane) {
      if (lane == 0) input_.ReadAhead();
      parse_pieces(lane);
    });
  }

  void Consume(size_t bytes) {
    input_.Consume(bytes);
    if (bytes > 0) copy_->eol_type = format_.has_crlf ? EOL_CRNL : EOL_NL;
  }

  CopyFromState copy_;
  CopyInput& input_;
  BatchInsert insert_;
  CopyFormat format_;
  RowFinisher finisher_;
  Team team_;
  std::vector<std::unique_ptr<RowParser>> parsers_;
  std::vector<ParsedRows> parsed_;
};

}  // namespace

uint64_t CopyRows(CopyFromState copy) {
  if (!HasUsualOptions(*copy)) return pg::Call([&] { return CopyFrom(copy); });
  const unsigned lanes = std::min(LoadLanes(), kMaxParsingLanes);
  CopyInput input(copy, UsualRowLoader::RoundBytes(lanes));
  EState* state = pg::Call([] { return CreateExecutorState(); });
  const uint64_t rows = UsualRowLoader(copy, state, input, lanes).Run();
  pg::Call([&] {
    ExecResetTupleTable(state->es_tupleTable, false);
    ExecCloseResultRelations(state);
    ExecCloseRangeTableRelations(state);
    FreeExecutorState(state);
  });
  return rows + input.HandBack();
}

}  // namespace columnar
