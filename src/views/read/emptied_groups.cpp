#include "views/read/emptied_groups.h"

#include "pg/nodes.h"
#include "views/definition/program.h"

namespace columnar::views {
namespace {

struct GroupsOfHash {
  uint64_t hash;
  List* groups;
};

}  // namespace

struct EmptiedGroups::Group {
  bool is_history;
  Datum* keys;
  bool* nulls;
  int64_t rows;
};

EmptiedGroups::Group* EmptiedGroups::FindGroup(const StateCursor& state) const {
  const ContinuousView& view = *state.view;
  const uint64_t hash = HashOfKeys(view, state.values(), state.nulls());
  const auto* entry =
      static_cast<GroupsOfHash*>(hash_search(groups_by_hash_, &hash, HASH_FIND, nullptr));
  for (Group* group : Each<Group*>(entry == nullptr ? NIL : entry->groups)) {
    bool is_same = group->is_history == (state.kind == StateKind::kHistory);
    for (int i = 0; is_same && i < list_length(view.layout.keys); ++i) {
      const auto* key = TupleDescAttr(view.program->result_type, i);
      is_same = group->nulls[i] == state.nulls()[i] &&
                (group->nulls[i] ||
                 datum_image_eq(group->keys[i], state.values()[i], key->attbyval, key->attlen));
    }
    if (is_same) return group;
  }
  return nullptr;
}

void EmptiedGroups::AddGroup(const StateCursor& state) {
  const ContinuousView& view = *state.view;
  const int count = list_length(view.layout.keys);
  Group* group = PallocCopy(
      Group{state.kind == StateKind::kHistory, Allocate<Datum>(count), Allocate<bool>(count), 0});
  for (int i = 0; i < count; ++i) {
    const auto* key = TupleDescAttr(view.program->result_type, i);
    group->nulls[i] = state.nulls()[i];
    if (!group->nulls[i]) group->keys[i] = datumCopy(state.values()[i], key->attbyval, key->attlen);
  }
  const uint64_t hash = HashOfKeys(view, state.values(), state.nulls());
  bool is_known = false;
  auto* entry =
      static_cast<GroupsOfHash*>(hash_search(groups_by_hash_, &hash, HASH_ENTER, &is_known));
  entry->groups = lappend(is_known ? entry->groups : NIL, group);
}

EmptiedGroups* EmptiedGroups::Find(const ContinuousView& view, TimeSpan span) {
  EmptiedGroups* found = nullptr;
  TimeSpan of_negatives;
  const auto note_negative = [&](Relation, const StateCursor& state) {
    if (state.RowCount() >= 0) return;
    if (found == nullptr) {
      HASHCTL settings = {};
      settings.keysize = sizeof(uint64_t);
      settings.entrysize = sizeof(GroupsOfHash);
      settings.hcxt = CurrentMemoryContext;
      found = Allocate<EmptiedGroups>();
      found->groups_by_hash_ =
          hash_create("emptied groups", 64, &settings, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    }
    if (found->FindGroup(state) == nullptr) found->AddGroup(state);
    of_negatives.Cover({state.time, state.time});
  };
  const auto add_up = [&](Relation, const StateCursor& state) {
    if (Group* group = found->FindGroup(state)) group->rows += state.RowCount();
  };
  ForEachState(view, span, note_negative, AccessShareLock);
  ForEachState(view, of_negatives, add_up, AccessShareLock);
  return found;
}

bool EmptiedGroups::Has(const StateCursor& state) const {
  const Group* group = FindGroup(state);
  return group != nullptr && group->rows == 0;
}

}  // namespace columnar::views
