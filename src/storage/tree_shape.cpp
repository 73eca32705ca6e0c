#include "storage/tree_shape.h"

#include <deque>

#include "pg/fault_point.h"
#include "storage/backlog.h"
#include "storage/tree_page.h"

namespace columnar {
namespace {

constexpr size_t kLinkSpace = TreePage::SpaceFor(sizeof(BlockNumber));

struct PathStep {
  BlockNumber block = InvalidBlockNumber;
  size_t index_in_parent = 0;
  size_t count = 0;
  size_t free_bytes = 0;
};

// From the root to the leaf for `key`. Only what it says of the leaf can go out of date.
std::vector<PathStep> ReadPath(const SpaceLock& lock, TreeId tree, TreeKey key) {
  Relation relation = lock.relation();
  std::vector<PathStep> path;
  const BlockNumber root = ReadMetapage(relation).RootOf(tree);
  if (root == kMetaBlock) return path;
  LockedPage page(relation, root, PageAccess::kShare, PageKind::kTree);
  for (size_t index = 0;;) {
    const TreePage view(page.data());
    path.push_back({page.block(), index, view.count(), view.FreeBytes()});
    if (view.level() == 0) return path;
    index = view.ChildIndexFor(key);
    page = LockChild(relation, page, index, PageAccess::kShare);
  }
}

LockedPage LockStep(Relation relation, const PathStep& step) {
  return {relation, step.block, PageAccess::kExclusive, PageKind::kTree};
}

// The page that refers to path[depth].
LockedPage LockParent(Relation relation, std::span<const PathStep> path, size_t depth) {
  return depth == 0 ? LockMetapage(relation, PageAccess::kExclusive)
                    : LockStep(relation, path[depth - 1]);
}

void WriteRoot(PageEdit& edit, const LockedPage& metapage, TreeId tree, BlockNumber root) {
  Metapage meta = MetapageIn(metapage);
  meta.SetRoot(tree, root);
  if (meta.IsEmpty(TreeId::kTail)) meta.tail_since = 0;
  WriteMetapage(edit, metapage, meta);
}

void PlantRoot(const SpaceLock& lock, TreeId tree) {
  const BlockNumber root = AllocatePages(lock, 1).block;
  WriteNewPage(lock.relation(), root, BuildTreePage(0, {}));
  UpdateMetapage(lock.relation(), [&](Metapage& meta) { meta.SetRoot(tree, root); });
}

struct SplitPoint {
  size_t index = 0;
  TreeKey separator;
};

// Keys mostly ascend, so a split near the end leaves the left page full.
SplitPoint ChooseSplit(const TreePage& page, TreeKey key) {
  const size_t count = page.count();
  size_t index = page.level() == 0 ? page.LowerBound(key) : page.ChildIndexFor(key);
  if (index < count - count / 4) index = count / 2;
  return {index, index < count ? page.At(index).key : key};
}

// Splits path[depth], whose parent has room. Returns false if there is no longer anything to split.
bool SplitPage(Relation relation, TreeId tree, std::span<const PathStep> path, size_t depth,
               TreeKey key, BlockNumber right_block, BlockNumber new_root_block) {
  const LockedPage parent = LockParent(relation, path, depth);
  const LockedPage left = LockStep(relation, path[depth]);
  const TreePage view(left.data());
  if (view.count() < 2) return false;

  const SplitPoint split = ChooseSplit(view, key);
  const std::vector<TreeEntry> entries = view.Entries();
  const PageImage left_image = BuildTreePage(view.level(), std::span(entries).first(split.index));
  const PageImage right_image =
      BuildTreePage(view.level(), std::span(entries).subspan(split.index));
  const TreeEntry links[] = {{{}, BytesOfRecord(path[depth].block)},
                             {split.separator, BytesOfRecord(right_block)}};

  PageEdit edit(relation);
  std::optional<PageImage> parent_image;
  LockedPage new_root;
  if (depth == 0) {
    WriteRoot(edit, parent, tree, new_root_block);
    new_root = LockedPage(relation, new_root_block, PageAccess::kOverwrite);
    edit.Replace(new_root, parent_image.emplace(BuildTreePage(view.level() + 1, links)));
  } else {
    InsertIntoTreePage(edit, parent, path[depth].index_in_parent + 1, {&links[1], 1});
  }
  if (split.index < entries.size()) {
    edit.Replace(left, left_image);
  } else {
    edit.Touch(left);
  }
  const LockedPage right(relation, right_block, PageAccess::kOverwrite);
  edit.Replace(right, right_image);
  edit.Commit();
  return true;
}

// Unlinks path[top] and what is below it, unless the leaf has been given an entry meanwhile.
bool UnlinkBranch(Relation relation, TreeId tree, std::span<const PathStep> path, size_t top) {
  const LockedPage parent = LockParent(relation, path, top);
  std::deque<LockedPage> branch;
  for (const PathStep& step : path.subspan(top)) branch.push_back(LockStep(relation, step));
  if (TreePage(branch.back().data()).count() > 0) return false;

  PageEdit edit(relation);
  std::optional<PageImage> parent_image;
  if (top == 0) {
    WriteRoot(edit, parent, tree, kMetaBlock);
  } else {
    const TreePage view(parent.data());
    std::vector<TreeEntry> links = view.Entries();
    links.erase(links.begin() + static_cast<ptrdiff_t>(path[top].index_in_parent));
    edit.Replace(parent, parent_image.emplace(BuildTreePage(view.level(), links)));
  }
  for (const LockedPage& page : branch) edit.Touch(page);
  edit.Commit();
  return true;
}

// Makes the root's only child the root.
void LowerRoot(const SpaceLock& lock, TreeId tree, const PathStep& root, const PathStep& child) {
  {
    const LockedPage metapage = LockMetapage(lock.relation(), PageAccess::kExclusive);
    const LockedPage old_root = LockStep(lock.relation(), root);
    PageEdit edit(lock.relation());
    WriteRoot(edit, metapage, tree, child.block);
    edit.Touch(old_root);
    edit.Commit();
  }
  FreePages(lock, {root.block, 1});
}

void PruneBranch(const SpaceLock& lock, TreeId tree, TreeKey key) {
  std::vector<PathStep> path = ReadPath(lock, tree, key);
  if (path.empty()) return;
  size_t top = path.size() - 1;
  while (top > 0 && path[top - 1].count == 1) --top;
  // One record must hold the branch and its parent. A longer one stays, which is harmless.
  if (path.size() - top >= PageEdit::kMaxPages || !UnlinkBranch(lock.relation(), tree, path, top)) {
    return;
  }
  pg::FaultPoint("tree_prune");
  for (size_t i = top; i < path.size(); ++i) FreePages(lock, {path[i].block, 1});

  path = ReadPath(lock, tree, key);
  for (size_t i = 0; i + 1 < path.size() && path[i].count == 1; ++i) {
    LowerRoot(lock, tree, path[i], path[i + 1]);
  }
}

// Unlinks, in one record, the empty leaves that the first of `keys` lead to within one parent. It
// leaves the parent two children, and the last key to PruneBranch. Returns how many it dealt with.
size_t PruneSiblings(const SpaceLock& lock, TreeId tree, std::span<const TreeKey> keys) {
  Relation relation = lock.relation();
  const std::vector<PathStep> path = ReadPath(lock, tree, keys.front());
  if (path.size() < 2) return 0;
  std::vector<BlockNumber> freed;
  size_t taken = 0;
  {
    // While this is held nobody can reach a leaf, so one that is found empty stays so.
    const LockedPage parent = LockStep(relation, path[path.size() - 2]);
    const TreePage view(parent.data());
    std::vector<TreeEntry> links = view.Entries();
    for (; taken + 1 < keys.size() && links.size() > 2; ++taken) {
      const size_t index = view.ChildIndexFor(keys[taken]);
      // Keys that belong under a later parent seem to belong to the last child.
      if (index + 1 == view.count()) break;
      const LockedPage leaf = LockChild(relation, parent, index, PageAccess::kExclusive);
      if (TreePage(leaf.data()).count() > 0 || (!freed.empty() && freed.back() == leaf.block())) {
        continue;
      }
      links.erase(links.begin() + static_cast<ptrdiff_t>(index - freed.size()));
      freed.push_back(leaf.block());
    }
    if (freed.empty()) return taken;
    const PageImage image = BuildTreePage(view.level(), links);
    PageEdit edit(relation);
    edit.Replace(parent, image);
    edit.Commit();
  }
  pg::FaultPoint("tree_prune");
  std::ranges::sort(freed);
  for (size_t first = 0, end = 1; first < freed.size(); first = end++) {
    while (end < freed.size() && freed[end] == freed[end - 1] + 1 &&
           freed[end] % kPagesPerGroup != 0) {
      ++end;
    }
    FreePages(lock, {freed[first], static_cast<uint32_t>(end - first)});
  }
  return taken;
}

void ListPagesUnder(Relation relation, TreePagePlace place, std::vector<TreePagePlace>& places) {
  const PageImage copy(
      LockedPage(relation, place.block, PageAccess::kShare, PageKind::kTree).data());
  const TreePage view(copy.data());
  if (view.level() == 0) return;
  pg::Call([] { check_stack_depth(); });
  pg::CheckForInterrupts();
  for (size_t i = 0; i < view.count(); ++i) {
    const TreePagePlace child = {view.ChildAt(i), i == 0 ? place.key : view.At(i).key};
    places.push_back(child);
    if (view.level() > 1) ListPagesUnder(relation, child, places);
  }
}

}  // namespace

LockedPage LockChild(Relation relation, const LockedPage& parent, size_t index, PageAccess access) {
  const TreePage view(parent.data());
  LockedPage child(relation, view.ChildAt(index), access, PageKind::kTree);
  if (TreePage(child.data()).level() + 1 != view.level()) {
    ThrowDamagedPage(relation, child.block(), "The page is at the wrong level of its tree.");
  }
  return child;
}

void GrowTree(Relation relation, TreeId tree, TreeKey key, size_t value_bytes) {
  EnsureMetapage(relation);
  const SpaceLock lock(relation);
  const std::vector<PathStep> path = ReadPath(lock, tree, key);
  if (path.empty()) return PlantRoot(lock, tree);
  if (path.back().free_bytes >= TreePage::SpaceFor(value_bytes)) return;

  size_t depth = path.size() - 1;
  while (depth > 0 && path[depth - 1].free_bytes < kLinkSpace) --depth;
  const PageRun right = AllocatePages(lock, 1);
  const PageRun new_root = depth == 0 ? AllocatePages(lock, 1) : PageRun{};
  pg::FaultPoint("tree_split");
  if (tree == TreeId::kTail) NoteBacklog(relation, BLCKSZ);
  if (SplitPage(relation, tree, path, depth, key, right.block, new_root.block)) return;
  FreePages(lock, right);
  if (depth == 0) FreePages(lock, new_root);
}

void PruneTree(Relation relation, TreeId tree, std::span<const TreeKey> keys) {
  const SpaceLock lock(relation);
  while (!keys.empty()) {
    const size_t pruned = PruneSiblings(lock, tree, keys);
    if (pruned == 0) PruneBranch(lock, tree, keys.front());
    keys = keys.subspan(std::max<size_t>(pruned, 1));
  }
}

std::vector<TreePagePlace> ListTreePages(const SpaceLock& lock, TreeId tree) {
  const TreePagePlace root = {ReadMetapage(lock.relation()).RootOf(tree), {}};
  if (root.block == kMetaBlock) return {};
  std::vector<TreePagePlace> places = {root};
  ListPagesUnder(lock.relation(), root, places);
  return places;
}

void MoveTreePageDown(const SpaceLock& lock, TreeId tree, TreePagePlace place) {
  Relation relation = lock.relation();
  const std::vector<PathStep> path = ReadPath(lock, tree, place.key);
  size_t depth = 0;
  while (depth < path.size() && path[depth].block != place.block) ++depth;
  if (depth == path.size()) return;
  const PageRun target = AllocatePages(lock, 1);
  if (target.block > place.block) return FreePages(lock, target);
  {
    const LockedPage parent = LockParent(relation, path, depth);
    const LockedPage from = LockStep(relation, path[depth]);
    const LockedPage to(relation, target.block, PageAccess::kOverwrite);
    const PageImage image(from.data());
    PageEdit edit(relation);
    if (depth == 0) {
      WriteRoot(edit, parent, tree, target.block);
    } else {
      OverwriteInTreePage(edit, parent, path[depth].index_in_parent, BytesOfRecord(target.block));
    }
    edit.Touch(from);
    edit.Replace(to, image);
    edit.Commit();
  }
  FreePages(lock, {place.block, 1});
}

}  // namespace columnar
