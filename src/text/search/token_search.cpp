#include "text/search/token_search.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "text/cancel_pacer.h"
#include "text/search/term_lookup.h"

namespace columnar {
namespace {

uint64_t TotalCount(const std::vector<part::TermInfo>& terms) {
  uint64_t total = 0;
  for (const part::TermInfo& term : terms) total += term.count;
  return total;
}

struct NotWorthwhile {};

// One token of a sequence.
struct SequenceStep {
  int32_t place = 0;
  FoundTerms terms;
  std::vector<part::TermInfo> slots;  // if it may be a variable
  Hits as_variable;

  uint64_t shapes() const { return TotalCount(terms.words) + TotalCount(slots); }
};

// The places in shapes where a sequence may be, each with the steps that must then be variables.
struct SequenceAnchors {
  // The last bit stands for all later steps, and for doubts that no variable settles.
  static constexpr uint64_t kInDoubt = uint64_t{1} << 63;

  Buffer<part::Occurrence> places;
  Buffer<uint64_t> needs;
};

class RunTokenSearch {
 public:
  RunTokenSearch(const RunReader& run, const SearchCaveats& caveats)
      : run_(run),
        caveats_(caveats),
        lookup_(run, caveats.fold_terms),
        postings_(run.Postings()),
        window_(run.NewWindow()) {}

  Hits Find(const QueryNode& node) {
    Hits hits(run_.rows());
    AddTo(hits, node);
    return hits;
  }

 private:
  // A few granules are checked in less time than it takes to rule some of their rows out.
  static constexpr uint32_t kFewUnsureRows = 2 * part::kGranuleRows;

  static constexpr size_t kManyGranules = 32;
  static constexpr size_t kMostTestedSteps = 63;
  static constexpr double kLeastWorth = 20000;

  void AddTo(Hits& hits, const QueryNode& node) {
    CheckForCancel();
    if (node.kind == QueryNode::Kind::kOr) {
      for (const QueryNode& child : node.children) AddTo(hits, child);
    } else if (node.kind == QueryNode::Kind::kNot) {
      Hits negation = Find(node.children[0]);
      negation.Negate();
      hits.UniteWith(negation);
    } else if (node.kind == QueryNode::Kind::kRegexp) {
      AddTerms(hits, lookup_.Find(*node.regexp), /*are_sure=*/true);
    } else if (!MayOccur(node)) {
      return;
    } else if (node.kind != QueryNode::Kind::kSequence) {
      hits.UniteWith(FindAll(node));
    } else if (node.tokens.size() == 1 && MayBeNearlyAnywhere(node.tokens[0])) {
      hits.UniteWith(Hits::All(run_.rows(), /*are_sure=*/false));
    } else if (node.tokens.size() == 1) {
      AddTerms(hits, lookup_.Find(node.tokens[0], {}), /*are_sure=*/true);
    } else {
      AddSequence(hits, node.tokens);
    }
  }

  bool MayOccur(const QueryNode& node) const {
    return std::ranges::all_of(node.tokens,
                               [&](const TokenPattern& token) { return lookup_.MayHave(token); });
  }

  // Then every block is read in any case, and a pass over the words would save nothing.
  bool MayBeNearlyAnywhere(const TokenPattern& token) {
    if (!lookup_.MayBeInCutIds(token)) return false;
    const std::string_view longest = run_.LongestVariables(window_);
    const size_t open = std::ranges::count_if(
        longest, [&](char size) { return static_cast<uint8_t>(size) > token.text.size(); });
    return longest.size() >= kManyGranules && open * 8 > longest.size() * 7;
  }

  Hits FindAll(const QueryNode& node) {
    if (node.children.empty()) return Hits::All(run_.rows(), /*are_sure=*/true);
    if (!std::ranges::all_of(node.children,
                             [&](const QueryNode& child) { return MayOccur(child); }))
      return Hits(run_.rows());
    Hits hits = Find(node.children[0]);
    for (size_t i = 1; i < node.children.size() && !hits.IsEmpty(); ++i)
      hits.IntersectWith(Find(node.children[i]));
    if (node.kind == QueryNode::Kind::kNear) hits.Doubt();
    return hits;
  }

  bool IsSure(const part::TermInfo& term) const {
    return (term.flags & (caveats_.doubtful_flags | kUnprovenTerm)) == 0;
  }

  void Spend(size_t work) {
    pacer_.Step(work);
    work_ += work;
    if (caveats_.worth_per_row > 0 &&
        static_cast<double>(work_) > kLeastWorth + caveats_.worth_per_row * run_.rows())
      throw NotWorthwhile();
  }

  void Open(const part::TermInfo& term, bool with_positions) {
    // A skipped block of postings costs nothing.
    Spend(with_positions ? term.count / 2 : term.count);
    postings_.Open(term, with_positions);
  }

  const Buffer<uint32_t>& RowsOf(uint32_t shape) {
    if (!shape_rows_) shape_rows_.emplace(run_.ShapeRows());
    const Buffer<uint32_t>& rows = shape_rows_->RowsOf(shape);
    Spend(rows.size());
    return rows;
  }

  void AddTerms(Hits& hits, const FoundTerms& terms, bool are_sure) {
    AddVariables(hits, terms, are_sure);
    Hits shapes(run_.documents());
    for (const part::TermInfo& term : terms.words) {
      Open(term, /*with_positions=*/false);
      postings_.AddDocumentsTo(shapes.Rows(are_sure && IsSure(term)));
    }
    if (shapes.IsEmpty()) return;
    for (const bool is_sure : {true, false}) {
      if (shapes.Rows(is_sure).IsEmpty()) continue;
      RowSet& rows = hits.Rows(is_sure);
      shapes.Rows(is_sure).ForEach([&](uint32_t shape) {
        for (const uint32_t row : RowsOf(shape)) rows.Add(row);
      });
    }
  }

  void AddVariables(Hits& hits, const FoundTerms& terms, bool are_sure) {
    const std::string_view longest =
        terms.any_variable_from > 0 ? run_.LongestVariables(window_) : "";
    for (uint32_t granule = 0; granule < longest.size(); ++granule) {
      if (static_cast<uint8_t>(longest[granule]) < terms.any_variable_from) continue;
      hits.Rows(/*are_sure=*/false).AddWords(granule * part::kGranuleRows, part::kGranuleRows);
    }
    for (const part::TermInfo& variable : terms.variables) {
      run_.ReadVariable(variable, window_, members_);
      Spend(members_.size());
      RowSet& rows = hits.Rows(are_sure && variable.is_exact && IsSure(variable));
      for (const uint32_t member : members_) {
        variable.is_exact ? rows.Add(member)
                          : rows.AddWords(member * part::kGranuleRows, part::kGranuleRows);
      }
    }
  }

  void AddSequence(Hits& hits, const TokenSequence& tokens) {
    // A long token is likeliest to be absent, or to be an id.
    std::vector<int32_t> places(tokens.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, std::greater(),
                             [&](int32_t place) { return tokens[place].text.size(); });
    std::vector<SequenceStep> steps;
    std::optional<Hits> common;
    for (const int32_t place : places) {
      CheckForCancel();
      SequenceStep step = {place,
                           lookup_.Find(tokens[place], place > 0 ? tokens[place - 1].text : ""),
                           {},
                           Hits(run_.rows())};
      if (step.terms.empty()) return;
      if (!run_.has_positions()) {
        AddTerms(step.as_variable, step.terms, /*are_sure=*/false);
      } else if (steps.size() < kMostTestedSteps) {
        AddVariables(step.as_variable, step.terms, /*are_sure=*/false);
      }
      if (!run_.has_positions() || (step.terms.words.empty() && steps.size() < kMostTestedSteps)) {
        common ? common->IntersectWith(step.as_variable) : void(common = step.as_variable);
        if (common->CountUnsure() <= kFewUnsureRows) break;
      }
      if (run_.has_positions()) steps.push_back(std::move(step));
    }
    if (steps.size() < tokens.size()) return hits.UniteWith(*common);
    for (SequenceStep& step : steps) {
      if (step.terms.may_be_variable())
        step.slots = lookup_.Slots(tokens[step.place].is_joined && tokens[step.place].ends_token);
    }
    AddRowsOfAnchors(hits, FindAnchors(steps), steps);
  }

  // Starts from the step that is in the fewest shapes, and keeps the places that have each other.
  SequenceAnchors FindAnchors(const std::vector<SequenceStep>& steps) {
    std::vector<uint32_t> order(steps.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint32_t number) { return steps[number].shapes(); });
    const SequenceStep& first = steps[order[0]];
    SequenceAnchors anchors;
    for (const auto* terms : {&first.terms.words, &first.slots}) {
      for (const part::TermInfo& term : *terms) {
        Open(term, /*with_positions=*/true);
        postings_.AppendOccurrencesTo(anchors.places);
      }
    }
    if (!std::is_sorted(anchors.places.begin(), anchors.places.end()))
      std::sort(anchors.places.begin(), anchors.places.end());
    anchors.needs.assign(anchors.places.size(), 0);
    // The first step comes last, when few anchors are left to tell its words from its slots.
    std::rotate(order.begin(), order.begin() + 1, order.end());
    for (const uint32_t number : order) {
      const SequenceStep& step = steps[number];
      KeepAnchors(anchors, step, step.place - first.place,
                  number < kMostTestedSteps ? uint64_t{1} << number : SequenceAnchors::kInDoubt);
    }
    return anchors;
  }

  void KeepAnchors(SequenceAnchors& anchors, const SequenceStep& step, int32_t shift,
                   uint64_t need) {
    enum : uint8_t { kAbsent = 0, kWord = 1, kDoubtfulWord = 2, kSlot = 4 };
    if (anchors.places.empty()) return;
    marks_.assign(anchors.places.size(), kAbsent);
    const auto mark = [&](const part::TermInfo& term, uint8_t kind) {
      Open(term, /*with_positions=*/true);
      postings_.MarkShifted(anchors.places, shift, kind, marks_.data());
    };
    for (const part::TermInfo& word : step.terms.words)
      mark(word, IsSure(word) ? kWord : kDoubtfulWord);
    for (const part::TermInfo& slot : step.slots) mark(slot, kSlot);
    size_t kept = 0;
    for (size_t i = 0; i < marks_.size(); ++i) {
      anchors.places[kept] = anchors.places[i];
      anchors.needs[kept] = anchors.needs[i] | (marks_[i] == kSlot ? need : 0) |
                            (marks_[i] == kDoubtfulWord ? SequenceAnchors::kInDoubt : 0);
      kept += marks_[i] != kAbsent;
    }
    anchors.places.resize(kept);
    anchors.needs.resize(kept);
    Spend(marks_.size());
  }

  void AddRowsOfAnchors(Hits& hits, const SequenceAnchors& anchors,
                        const std::vector<SequenceStep>& steps) {
    for (size_t at = 0; at < anchors.places.size();) {
      const uint32_t shape = anchors.places[at].document;
      uint64_t needs = ~uint64_t{0};
      bool is_sure = false;
      for (; at < anchors.places.size() && anchors.places[at].document == shape; ++at) {
        needs &= anchors.needs[at];
        is_sure |= anchors.needs[at] == 0;
      }
      members_ = RowsOf(shape);
      for (needs &= ~SequenceAnchors::kInDoubt; needs != 0; needs &= needs - 1) {
        const Hits& as_variable = steps[std::countr_zero(needs)].as_variable;
        members_.resize(std::remove_if(members_.begin(), members_.end(),
                                       [&](uint32_t row) { return !as_variable.MayPass(row); }) -
                        members_.begin());
      }
      if (members_.empty()) continue;
      RowSet& rows = hits.Rows(is_sure);
      for (const uint32_t row : members_) rows.Add(row);
    }
  }

  const RunReader& run_;
  const SearchCaveats& caveats_;
  TermLookup lookup_;
  part::PostingList postings_;
  part::Window window_;
  std::optional<part::ShapeRowsReader> shape_rows_;
  Buffer<uint32_t> members_;
  Buffer<uint8_t> marks_;
  CancelPacer pacer_;
  size_t work_ = 0;
};

}  // namespace

Hits TokenSearch::Find(const RunReader& run) {
  if (!run.has_shapes()) part::ThrowDamaged("a part is of the wrong kind");
  try {
    Hits hits = RunTokenSearch(run, caveats_).Find(query_);
    if (caveats_.only_narrows) hits.Doubt();
    return hits;
  } catch (const NotWorthwhile&) {
    return Hits::All(run.rows(), /*are_sure=*/false);
  }
}

}  // namespace columnar
