#pragma once

// Changes to which pages a tree has. Inner pages change only here, under the SpaceLock.

#include <span>

#include "storage/free_space.h"
#include "storage/metapage.h"
#include "storage/tree_key.h"

namespace columnar {

// Locks a child of a locked inner page.
LockedPage LockChild(Relation relation, const LockedPage& parent, size_t index, PageAccess access);

// Takes one step towards room for a value at `key`: plants the root, or splits one page.
void GrowTree(Relation relation, TreeId tree, TreeKey key, size_t value_bytes);

// Frees the leaves for `keys`, which ascend, if they are empty, and the inner pages that lead only
// to them.
void PruneTree(Relation relation, TreeId tree, std::span<const TreeKey> keys);

// A page of a tree, and a key that leads to it.
struct TreePagePlace {
  BlockNumber block = InvalidBlockNumber;
  TreeKey key;
};

// Lists a tree's pages without reading the leaves.
std::vector<TreePagePlace> ListTreePages(const SpaceLock& lock, TreeId tree);

// Moves a page to the lowest free block, if it is still there and that block is lower.
void MoveTreePageDown(const SpaceLock& lock, TreeId tree, TreePagePlace place);

}  // namespace columnar
