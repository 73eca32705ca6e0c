#pragma once

// How a view's states go into packs (pack/pack.h), and how those are rows of its state table.
// A dump has packs as they are, so nothing in one may depend on an object id or a setting.

#include "pack/pack.h"
#include "table/column_type.h"
#include "views/continuous_view.h"

namespace columnar::views {

// The columns that follow the states' own in the table of a view that can have packs. A pack's row
// has the kind of its states, the values that they all share, and otherwise NULLs.
struct PackColumn {
  enum : uint8_t { kFrom, kTo, kStates, kIsFolded, kBytes, kCount };
};

// These are ColumnDefs.
List* PackColumnDefinitions();

struct PackedColumn {
  enum class Spelling : uint8_t {
    kOwn,   // as in a Column
    kText,  // likewise, in the pack's encoding
    kWire,  // see functions/portable_value.h
  };

  Oid type;
  ColumnType held;
  Spelling spelling;
};

struct PackLayout {
  // One of each for the keys and then the parts.
  std::span<const PackForm> forms;
  std::span<const PackedColumn> columns;
};

// Null if the view has no time key, or a column of a type that a pack cannot hold.
const PackLayout* PackLayoutOf(const ContinuousView& view);

// The state table of a view from version 1 lacks the columns until it is first packed.
inline bool HasPackColumns(const ContinuousView& view, Relation states) {
  return RelationGetNumberOfAttributes(states) > view.layout.ColumnCount();
}

// Fewer states than this are not made into a pack.
inline int view_pack_threshold = 256;

}  // namespace columnar::views
