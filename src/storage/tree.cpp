#include "storage/tree.h"

#include "base/cancel.h"
#include "storage/tree_shape.h"

namespace columnar {
namespace {

double EstimateEntriesInLeaf(const TreePage& leaf, const Tree::Weigher& counts) {
  constexpr size_t kSampleSize = 16;
  const size_t stride = leaf.count() / kSampleSize + 1;
  size_t estimate = 0;
  for (size_t i = 0; i < leaf.count(); i += stride) {
    estimate += counts(leaf.At(i)) * std::min(stride, leaf.count() - i);
  }
  return static_cast<double>(estimate);
}

// Takes the middle child as typical of all but the last, which is still filling.
double EstimateEntriesUnder(Relation relation, const LockedPage& page,
                            const Tree::Weigher& counts) {
  const TreePage view(page.data());
  if (view.level() == 0) return EstimateEntriesInLeaf(view, counts);
  const auto under = [&](size_t index) {
    return EstimateEntriesUnder(relation, LockChild(relation, page, index, PageAccess::kShare),
                                counts);
  };
  const size_t last = view.count() - 1;
  return static_cast<double>(last) * under(last / 2) + under(last);
}

}  // namespace

// Holds each page until it has the next, so that no split or removal can come between.
Tree::Leaf Tree::Descend(TreeKey key, PageAccess access, uint16_t level) const {
  COLUMNAR_ASSERT(!HoldsPageLock());
  Leaf leaf;
  if (!HasMetapage(relation_)) return leaf;
  const bool keeps_meta = id_ == TreeId::kDirectory && access == PageAccess::kExclusive;
  leaf.meta = LockMetapage(relation_, keeps_meta ? access : PageAccess::kShare);
  const BlockNumber root = MetapageIn(leaf.meta).RootOf(id_);
  leaf.is_undated_tail = id_ == TreeId::kTail && MetapageIn(leaf.meta).tail_since == 0;
  if (root != kMetaBlock) {
    leaf.page = LockedPage(relation_, root, PageAccess::kShare, PageKind::kTree);
    if (access != PageAccess::kShare && TreePage(leaf.page.data()).level() <= level) {
      leaf.page.Release();
      leaf.page = LockedPage(relation_, root, access, PageKind::kTree);
    }
  }
  if (!keeps_meta) leaf.meta.Release();

  while (leaf.page.IsHeld() && TreePage(leaf.page.data()).level() > level) {
    const TreePage view(leaf.page.data());
    const size_t index = view.ChildIndexFor(key);
    if (index + 1 < view.count()) leaf.end = view.At(index + 1).key;
    leaf.page = LockChild(relation_, leaf.page, index,
                          view.level() == level + 1 ? access : PageAccess::kShare);
  }
  return leaf;
}

PageEdit Tree::BeginEdit(const Leaf& leaf) const {
  PageEdit edit(relation_);
  if (leaf.meta.IsHeld()) {
    Metapage meta = MetapageIn(leaf.meta);
    ++meta.directory_version;
    WriteMetapage(edit, leaf.meta, meta);
  }
  return edit;
}

bool Tree::Find(TreeKey key, std::string& value) const {
  const Leaf leaf = Descend(key, PageAccess::kShare);
  if (!leaf.page.IsHeld()) return false;
  const TreePage view(leaf.page.data());
  const size_t index = view.LowerBound(key);
  if (!view.HasKeyAt(index, key)) return false;
  value = view.At(index).value;
  return true;
}

std::optional<TreeKey> Tree::FindLast(TreeKey least, TreeKey key, std::string& value) const {
  const Leaf leaf = Descend(key, PageAccess::kShare);
  if (!leaf.page.IsHeld()) return std::nullopt;
  const TreePage view(leaf.page.data());
  size_t end = view.LowerBound(key);
  if (view.HasKeyAt(end, key)) ++end;
  if (end == 0 || view.At(end - 1).key < least) return std::nullopt;
  value = view.At(end - 1).value;
  return view.At(end - 1).key;
}

// Stores as many leading entries as one WAL record can, and returns how many.
size_t Tree::PutInLeaf(const Leaf& leaf, std::span<const TreeEntry> entries) {
  if (entries.front().value.size() > TreePage::kMaxValueBytes) {
    throw Error(ERRCODE_INTERNAL_ERROR, "entry is too large for a page");
  }
  if (!leaf.page.IsHeld()) return 0;
  const TreePage view(leaf.page.data());
  const size_t index = view.LowerBound(entries.front().key);
  const TreeKey end = index < view.count() ? view.At(index).key : leaf.end;
  size_t count = 0;
  size_t space = 0;
  for (; count < entries.size() && entries[count].key < end; ++count) {
    space += TreePage::SpaceFor(entries[count].value.size());
    if (space > view.HoleBytes()) break;
  }

  PageEdit edit = BeginEdit(leaf);
  PageImage scratch;
  if (count > 0) {
    InsertIntoTreePage(edit, leaf.page, index, entries.first(count));
  } else if (PutIntoTreePage(edit, leaf.page, entries.front(), scratch)) {
    count = 1;
  } else {
    return 0;
  }
  edit.Commit();
  return count;
}

void Tree::Put(std::span<const TreeEntry> entries) {
  COLUMNAR_ASSERT(std::ranges::is_sorted(entries, {}, &TreeEntry::key));
  while (!entries.empty()) {
    const TreeEntry& first = entries.front();
    size_t stored = 0;
    bool is_undated_tail = false;
    {
      const Leaf leaf = Descend(first.key, PageAccess::kExclusive);
      stored = PutInLeaf(leaf, entries);
      is_undated_tail = leaf.is_undated_tail;
    }
    if (stored == 0) {
      GrowTree(relation_, id_, first.key, first.value.size());
    } else if (is_undated_tail) {
      UpdateMetapage(relation_, [](Metapage& meta) { meta.tail_since = GetCurrentTimestamp(); });
    }
    entries = entries.subspan(stored);
    if (!entries.empty()) CheckForCancel();
  }
}

void Tree::Put(TreeKey key, std::string_view value) {
  const TreeEntry entry = {key, value};
  Put({&entry, 1});
}

void Tree::Update(TreeKey key, const Updater& update) {
  for (;;) {
    TreeEntry entry = {key, {}};
    {
      const Leaf leaf = Descend(key, PageAccess::kExclusive);
      std::optional<std::string_view> value;
      if (leaf.page.IsHeld()) {
        const TreePage view(leaf.page.data());
        const size_t index = view.LowerBound(key);
        if (view.HasKeyAt(index, key)) value = view.At(index).value;
      }
      value = update(value);
      if (!value) return;
      entry.value = *value;
      if (PutInLeaf(leaf, {&entry, 1}) > 0) return;
    }
    GrowTree(relation_, id_, key, entry.value.size());
  }
}

// Returns whether the leaf is empty afterwards.
bool Tree::ReviseLeaf(const Leaf& leaf, TreeKey begin, TreeKey end, const Reviser& revise) {
  PageImage copy(leaf.page.data());
  const TreePage view(copy.data());
  std::vector<TreeEntry> kept;
  std::vector<size_t> changed;
  kept.reserve(view.count());
  changed.reserve(view.count());
  for (size_t i = 0; i < view.count(); ++i) {
    const TreeEntry entry = view.At(i);
    const Verdict verdict =
        entry.key < begin || entry.key >= end
            ? Verdict::kKeep
            : revise(entry.key, {const_cast<char*>(entry.value.data()), entry.value.size()});
    if (verdict != Verdict::kRemove) kept.push_back(entry);
    if (verdict == Verdict::kChanged) changed.push_back(i);
  }
  if (kept.size() == view.count() && changed.empty()) return kept.empty();

  PageEdit edit = BeginEdit(leaf);
  PageImage rebuilt;
  if (kept.size() < view.count()) {
    rebuilt = BuildTreePage(0, kept);
    edit.Replace(leaf.page, rebuilt);
  } else {
    for (const size_t index : changed) {
      // Only stamps change, so log up to the last differing byte rather than whole rows.
      const std::string_view before = TreePage(leaf.page.data()).At(index).value;
      std::string_view after = view.At(index).value;
      constexpr size_t kFront = 64;
      if (after.size() > kFront && after.substr(kFront) == before.substr(kFront)) {
        after = after.substr(0, kFront);
      }
      while (!after.empty() && after.back() == before[after.size() - 1]) after.remove_suffix(1);
      OverwriteInTreePage(edit, leaf.page, index, after);
    }
  }
  edit.Commit();
  return kept.empty();
}

void Tree::Revise(TreeKey begin, TreeKey end, const Reviser& revise) {
  // Pruning takes the lock that writers need in order to grow, and rewrites the parent.
  constexpr size_t kLeavesPrunedAtOnce = 128;
  std::vector<TreeKey> emptied;
  while (begin < end) {
    {
      const Leaf leaf = Descend(begin, PageAccess::kExclusive);
      if (leaf.page.IsHeld() && ReviseLeaf(leaf, begin, end, revise)) emptied.push_back(begin);
      begin = leaf.end;
    }
    if (emptied.size() == kLeavesPrunedAtOnce || (begin >= end && !emptied.empty())) {
      PruneTree(relation_, id_, emptied);
      emptied.clear();
    }
    if (begin < end) CheckForCancel();
  }
}

void Tree::Remove(TreeKey key) {
  Revise(key, {key.major, key.minor + 1},
         [](TreeKey, std::span<char>) { return Verdict::kRemove; });
}

TreeKey Tree::KeyAfterLeaves(TreeKey key, size_t leaves) const {
  const Leaf parent = Descend(key, PageAccess::kShare, 1);
  if (!parent.page.IsHeld()) return kEndKey;
  const TreePage view(parent.page.data());
  if (view.level() == 0) return kEndKey;
  const size_t index = view.ChildIndexFor(key) + leaves;
  return index < view.count() ? view.At(index).key : parent.end;
}

double Tree::EstimateEntries(const Weigher& counts) const {
  const Leaf root = Descend({}, PageAccess::kShare, UINT16_MAX);
  return root.page.IsHeld() ? EstimateEntriesUnder(relation_, root.page, counts) : 0;
}

void TreeCursor::SkipTo(TreeKey key) {
  if (key >= next_leaf_) {
    index_ = stop_;
    next_leaf_ = key;
  } else if (index_ < stop_) {
    index_ = std::clamp(TreePage(leaf_.data()).LowerBound(key), index_, stop_);
  }
}

bool TreeCursor::ReadNextLeaf() {
  while (index_ == stop_) {
    if (next_leaf_ >= end_) return false;
    CheckForCancel();
    const Tree::Leaf leaf = tree_.Descend(next_leaf_, PageAccess::kShare);
    if (leaf.page.IsHeld()) {
      const TreePage view(leaf.page.data());
      index_ = view.LowerBound(next_leaf_);
      stop_ = std::max(index_, view.LowerBound(end_));
      if (index_ < stop_) leaf_.CopyFrom(leaf.page.data());
    }
    next_leaf_ = leaf.end;
  }
  return true;
}

}  // namespace columnar
