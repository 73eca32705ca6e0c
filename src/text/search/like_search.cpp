#include "text/search/like_search.h"

#include <cstring>

#include "base/assertion.h"
#include "text/characters.h"

namespace columnar {

bool LikeSearch::TermHolds(std::string_view term, const LikePiece& piece) {
  if (term.size() < piece.text.size()) return false;
  if (must_fold_terms_) {
    folded_ = term;
    for (char& c : folded_) c = AsciiLower(c);
    term = folded_;
  }
  if (piece.starts_token)
    return piece.ends_token ? term == piece.text : term.starts_with(piece.text);
  if (piece.ends_token) return term.ends_with(piece.text);
  // Unlike find, this takes linear time.
  return memmem(term.data(), term.size(), piece.text.data(), piece.text.size()) != nullptr;
}

bool LikeSearch::FindPiece(const RunReader& run, part::TermCursor& cursor, const LikePiece& piece,
                           RowSet& rows) {
  RowCollector collector(run, rows);
  bool recased = false;
  const auto collect = [&] {
    collector.Add(cursor.info());
    recased |= cursor.info().recased;
  };
  if (!piece.starts_token || must_fold_terms_) {
    const CharacterSet wanted = CharactersOf(piece.text);
    cursor.Scan([wanted](CharacterSet characters) { return HasAllCharacters(characters, wanted); },
                [&] {
                  if (TermHolds(cursor.term(), piece)) collect();
                });
  } else {
    for (bool more = cursor.Seek(piece.text); more && TermHolds(cursor.term(), piece);
         more = cursor.Next()) {
      collect();
    }
  }
  return recased;
}

bool LikeSearch::Find(const RunReader& run, RowSet& rows) {
  COLUMNAR_ASSERT(!pieces_.empty());
  part::TermCursor cursor = run.Terms();
  const LikePiece& first = pieces_[0];
  const bool recased = FindPiece(run, cursor, first, rows);
  if (first.is_whole_pattern) {
    // Every collation agrees on the capitals of the other ASCII letters.
    return !recased || (ignore_case_ && first.text.find_first_of("ik") == std::string::npos);
  }
  RowSet with_piece;
  for (size_t i = 1; i < pieces_.size() && !rows.IsEmpty(); ++i) {
    with_piece.Reset(run.rows());
    FindPiece(run, cursor, pieces_[i], with_piece);
    rows.IntersectWith(with_piece);
  }
  return false;
}

}  // namespace columnar
