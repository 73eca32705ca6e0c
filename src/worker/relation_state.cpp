#include "worker/relation_state.h"

#include <algorithm>

#include "worker/settings.h"

namespace columnar {
namespace {

constexpr int kMostRelationStates = 8192;

struct StateKey {
  Oid database;
  Oid relation;
};

struct StateEntry {
  StateKey key;
  RelationState state;
};

HTAB* relation_states = nullptr;

StateEntry* SearchStates(const StateKey& key, HASHACTION action) {
  return static_cast<StateEntry*>(hash_search(relation_states, &key, action, nullptr));
}

}  // namespace

void RelationState::Settle(Task task) {
  pauses[task] = {};
  if (failure.task == task) failure = {};
  if (obstacle.task == task) obstacle = {};
  if (task == Task::kReclaim) reclaim_held_since = 0;
}

void RelationState::BackOff(Task task, int most_naps) {
  Pause& pause = pauses[task];
  const int naps = std::min(1 << std::min(pause.attempts++, 16U), most_naps);
  pause.until = GetCurrentTimestamp() + Naps(naps);
}

Size RelationStatesBytes() { return hash_estimate_size(kMostRelationStates, sizeof(StateEntry)); }

void AttachRelationStates() {
  HASHCTL control{};
  control.keysize = sizeof(StateKey);
  control.entrysize = sizeof(StateEntry);
  relation_states =
      ShmemInitHash("columnar relation states", kMostRelationStates, kMostRelationStates, &control,
                    HASH_ELEM | HASH_BLOBS | HASH_FIXED_SIZE);
}

RelationState StateOf(Oid relation) {
  const UpkeepLock lock(LW_SHARED);
  const StateEntry* entry = SearchStates({MyDatabaseId, relation}, HASH_FIND);
  return entry != nullptr ? entry->state : RelationState{};
}

RelationState ChangeState(Oid relation, const std::function<void(RelationState&)>& change) {
  const StateKey key{MyDatabaseId, relation};
  const UpkeepLock lock(LW_EXCLUSIVE);
  StateEntry* entry = SearchStates(key, HASH_FIND);
  RelationState state = entry != nullptr ? entry->state : RelationState{};
  change(state);
  entry = SearchStates(key, state == RelationState{} ? HASH_REMOVE : HASH_ENTER_NULL);
  if (entry != nullptr) entry->state = state;
  return state;
}

void ForgetStatesWhere(const std::function<bool(Oid database, Oid relation)>& is_gone) {
  const UpkeepLock lock(LW_EXCLUSIVE);
  if (hash_get_num_entries(relation_states) == 0) return;
  HASH_SEQ_STATUS scan;
  hash_seq_init(&scan, relation_states);
  while (const auto* entry = static_cast<StateEntry*>(hash_seq_search(&scan))) {
    if (is_gone(entry->key.database, entry->key.relation)) SearchStates(entry->key, HASH_REMOVE);
  }
}

}  // namespace columnar
