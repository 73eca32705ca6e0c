#include "index/index_filter.h"

#include <algorithm>
#include <map>
#include <optional>

#include "index/condition.h"
#include "index/init.h"
#include "index/part_store.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "text/search/part_search.h"

namespace columnar {
namespace {

// A quick test, which spares most queries the reading of indexes' options.
bool MayReadIndexedColumn(Relation table, const void* quals) {
  if (!enable_inverted_index || !table->rd_rel->relhasindex) return false;
  return pg::Call([&] {
    List* indexes = RelationGetIndexList(table);
    bool may = false;
    for (const Oid index : Each<Oid>(indexes)) {
      HeapTuple row = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
      if (row == nullptr) continue;
      const int2vector& keys = reinterpret_cast<Form_pg_index>(GETSTRUCT(row))->indkey;
      may = may || AnyNode(quals, [&](Node* node) {
              return IsA(node, Var) &&
                     std::any_of(keys.values, keys.values + keys.dim1, [&](int16 key) {
                       return key == InvalidAttrNumber || key == castNode(Var, node)->varattno;
                     });
            });
      ReleaseSysCache(row);
    }
    list_free(indexes);
    return may;
  });
}

using PartsByColumn = std::map<const IndexedColumn*, std::unique_ptr<PartReader>>;

// A Condition at work on one segment.
class ConditionSearch {
 public:
  ConditionSearch(const Condition& condition, const PartsByColumn& parts) : kind_(condition.kind) {
    children_.reserve(condition.children.size());
    for (const Condition& child : condition.children) children_.emplace_back(child, parts);
    if (kind_ != Condition::Kind::kSearch) return;
    if (const auto part = parts.find(condition.column); part != parts.end()) {
      search_.emplace(*part->second, *condition.search, condition.negated);
    }
  }

  // As PartSearch::Select.
  bool Select(uint32_t first_row, uint32_t rows, RowSet& out) {
    if (search_) return search_->Select(first_row, rows, out);
    const bool is_union = kind_ == Condition::Kind::kOr;
    out.Reset(rows, /*full=*/!is_union);
    if (!is_union && kind_ != Condition::Kind::kAnd) return false;
    bool exact = true;
    for (ConditionSearch& child : children_) {
      exact &= child.Select(first_row, rows, child_rows_);
      is_union ? out.UniteWith(child_rows_) : out.IntersectWith(child_rows_);
      if (!is_union && out.IsEmpty()) return true;
    }
    return exact;
  }

 private:
  Condition::Kind kind_;
  std::vector<ConditionSearch> children_;
  std::optional<PartSearch> search_;
  RowSet child_rows_;
};

class QualsSearch : public SegmentSearch {
 public:
  QualsSearch(const std::vector<Condition>& quals, PartsByColumn parts)
      : parts_(std::move(parts)), settled_(quals.size()) {
    for (size_t qual = 0; qual < quals.size(); ++qual) {
      if (quals[qual].answer != IndexAnswer::kNone)
        searches_.try_emplace(qual, quals[qual], parts_);
    }
  }

  void Select(uint32_t first_row, uint32_t rows, RowSet& candidates) override {
    candidates.Reset(rows, /*full=*/true);
    for (auto& [qual, search] : searches_) {
      settled_[qual] = true;
      if (candidates.IsEmpty()) continue;
      settled_[qual] = search.Select(first_row, rows, qual_rows_);
      candidates.IntersectWith(qual_rows_);
    }
  }

  bool Settles(int qual) const override { return settled_[qual]; }

 private:
  PartsByColumn parts_;
  std::map<size_t, ConditionSearch> searches_;
  std::vector<bool> settled_;
  RowSet qual_rows_;
};

class QualsFilter : public IndexFilter {
 public:
  QualsFilter(std::vector<IndexedColumn> columns, List* quals, PlanState* parent)
      : columns_(std::move(columns)) {
    for (int i = 0; i < list_length(quals); ++i) {
      quals_.push_back(TranslateQual(static_cast<Expr*>(list_nth(quals, i)), columns_, parent));
      quals_.back().ListColumns(searched_);
    }
    for (const IndexedColumn* column : searched_) {
      const IndexHandle index(column->index);
      pg::Call([&] { pgstat_count_index_scan(index.get()); });
    }
  }

  bool searches_anything() const { return !searched_.empty(); }

  std::unique_ptr<SegmentSearch> Search(uint64_t segment_id, uint32_t segment_rows) override {
    PartsByColumn parts;
    for (const IndexedColumn* column : searched_) {
      if (auto part = OpenPart(*column, segment_id, segment_rows, bytes_read_)) {
        parts[column] = std::move(part);
      }
    }
    return parts.empty() ? nullptr : std::make_unique<QualsSearch>(quals_, std::move(parts));
  }

  bool CanFailOnRows() const override {
    return std::ranges::any_of(quals_, &Condition::CanFailOnRows);
  }

  uint64_t bytes_read() const override { return bytes_read_; }

 private:
  std::vector<IndexedColumn> columns_;
  std::vector<Condition> quals_;
  std::vector<const IndexedColumn*> searched_;
  uint64_t bytes_read_ = 0;
};

}  // namespace

std::unique_ptr<IndexFilter> IndexFilter::Create(Relation table, List* quals, PlanState* parent) {
  if (!MayReadIndexedColumn(table, quals)) return nullptr;
  std::vector<IndexedColumn> columns = IndexedColumnsOf(table, IndexState::kValid, AccessShareLock);
  if (columns.empty()) return nullptr;
  auto filter = std::make_unique<QualsFilter>(std::move(columns), quals, parent);
  return filter->searches_anything() ? std::move(filter) : nullptr;
}

IndexAnswer HowIndexesAnswer(Relation table, Expr* qual) {
  if (!MayReadIndexedColumn(table, qual)) return IndexAnswer::kNone;
  const std::vector<IndexedColumn> columns =
      IndexedColumnsOf(table, IndexState::kValid, AccessShareLock);
  return columns.empty() ? IndexAnswer::kNone : TranslateQual(qual, columns, nullptr).answer;
}

}  // namespace columnar
