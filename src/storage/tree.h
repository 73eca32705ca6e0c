#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "storage/metapage.h"
#include "storage/tree_page.h"

namespace columnar {

// A WAL-logged B+tree in a relation's pages. It is not transactional: its users keep stamps in
// their values. Callbacks run with a leaf locked, so they must not touch another page.
class Tree {
 public:
  enum class Verdict { kKeep, kChanged, kRemove };
  using Updater = std::function<std::optional<std::string_view>(std::optional<std::string_view>)>;
  using Reviser = std::function<Verdict(TreeKey key, std::span<char> value)>;
  using Weigher = std::function<size_t(const TreeEntry&)>;

  Tree(Relation relation, TreeId id) : relation_(relation), id_(id) {}

  bool Find(TreeKey key, std::string& value) const;
  // The last entry from `least` up to and with `key`, if it is in the leaf where `key` belongs.
  std::optional<TreeKey> FindLast(TreeKey least, TreeKey key, std::string& value) const;

  // Adds or replaces entries, given in ascending order.
  void Put(std::span<const TreeEntry> entries);
  void Put(TreeKey key, std::string_view value);

  // Atomically stores what `update` makes of the current value, unless it returns nothing. It may
  // be called again; only the last call counts.
  void Update(TreeKey key, const Updater& update);

  // Lets `revise` change in place or remove each entry from `begin` up to `end`.
  void Revise(TreeKey begin, TreeKey end, const Reviser& revise);
  void Remove(TreeKey key);

  // A key above `key` and at most `leaves` leaves on, or kEndKey.
  TreeKey KeyAfterLeaves(TreeKey key, size_t leaves) const;
  // About the sum of what `counts` makes of each entry, from a small sample.
  double EstimateEntries(const Weigher& counts) const;

 private:
  friend class TreeCursor;

  struct Leaf {
    LockedPage meta;  // held only for changing the directory, whose version it has
    LockedPage page;  // not held if the tree is empty
    TreeKey end = kEndKey;
    bool is_undated_tail = false;
  };

  Leaf Descend(TreeKey key, PageAccess access, uint16_t level = 0) const;
  PageEdit BeginEdit(const Leaf& leaf) const;
  size_t PutInLeaf(const Leaf& leaf, std::span<const TreeEntry> entries);
  bool ReviseLeaf(const Leaf& leaf, TreeKey begin, TreeKey end, const Reviser& revise);

  Relation relation_;
  TreeId id_;
};

// Reads a range of keys from private copies of the leaves, so it holds no lock. It sees every entry
// that is there throughout.
class TreeCursor {
 public:
  explicit TreeCursor(const Tree& tree, TreeKey begin = {}, TreeKey end = kEndKey)
      : tree_(tree), next_leaf_(begin), end_(end) {}

  // The value is valid until the next call.
  std::optional<TreeEntry> Next() {
    if (index_ == stop_ && !ReadNextLeaf()) return std::nullopt;
    return TreePage(leaf_.data()).At(index_++);
  }
  // Leaves out the entries before `key`.
  void SkipTo(TreeKey key);

 private:
  bool ReadNextLeaf();

  Tree tree_;
  TreeKey next_leaf_;
  TreeKey end_;
  PageImage leaf_;
  size_t index_ = 0;
  size_t stop_ = 0;
};

}  // namespace columnar
