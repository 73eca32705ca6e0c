#include "views/catalog/view_catalog.h"

#include "index/binding.h"
#include "pg/hooks.h"
#include "pg/nodes.h"
#include "views/catalog/trigger_catalog.h"
#include "views/definition/definition.h"
#include "views/definition/program.h"
#include "views/definition/storage_layout.h"

namespace columnar {

using namespace views;

namespace {

struct FollowersEntry {
  Oid table;
  List* followers;  // in CacheMemoryContext
};

HTAB* followers_by_table = nullptr;
// Both in CacheMemoryContext. Outdated views are freed when the transaction ends.
List* loaded_views = NIL;
List* outdated_views = NIL;
// Tells a lookup that what it has read may already be out of date.
uint64_t invalidation_count = 0;

void AppendCached(List** list, ContinuousView* view) {
  MemoryContext outer = MemoryContextSwitchTo(CacheMemoryContext);
  *list = lappend(*list, view);
  MemoryContextSwitchTo(outer);
}

void OutdateViews(Oid relation) {
  ++invalidation_count;
  for (int i = list_length(loaded_views) - 1; i >= 0; --i) {
    auto* view = static_cast<ContinuousView*>(list_nth(loaded_views, i));
    if (OidIsValid(relation) && !list_member_oid(view->program->watched, relation)) continue;
    view->program->is_outdated = true;
    AppendCached(&outdated_views, view);
    loaded_views = list_delete_nth_cell(loaded_views, i);
  }
}

void ForgetFollowers(FollowersEntry* entry) {
  list_free_deep(entry->followers);
  hash_search(followers_by_table, &entry->table, HASH_REMOVE, nullptr);
}

void OnRelationChanged(Datum /*argument*/, Oid relation) {
  OutdateViews(relation);
  if (followers_by_table == nullptr) return;
  if (OidIsValid(relation)) {
    void* entry = hash_search(followers_by_table, &relation, HASH_FIND, nullptr);
    if (entry != nullptr) ForgetFollowers(static_cast<FollowersEntry*>(entry));
    return;
  }
  HASH_SEQ_STATUS scan;
  hash_seq_init(&scan, followers_by_table);
  while (void* entry = hash_seq_search(&scan)) ForgetFollowers(static_cast<FollowersEntry*>(entry));
}

[[gnu::hot]] void FreeOutdatedViews(XactEvent event) {
  if (!pg::EndsTransaction(event)) return;
  for (auto* view : Each<ContinuousView*>(outdated_views)) {
    if (view->program->target_plan != nullptr) SPI_freeplan(view->program->target_plan);
    MemoryContextDelete(view->context);
  }
  list_free(outdated_views);
  outdated_views = NIL;
}

[[noreturn]] void RefuseMarker(const Marker& marker) {
  ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
          errmsg("the relations of continuous view \"%s\" do not belong together",
                 get_rel_name(marker.view)));
}

// A view with a target is a list of the target's columns.
void ReadTarget(const Marker& marker, ContinuousView* view) {
  const Query* query = StoredQueryOf(marker.view);
  if (query == nullptr || list_length(query->rtable) != 1 ||
      list_length(query->targetList) != list_length(view->layout.keys)) {
    RefuseMarker(marker);
  }
  view->target = linitial_node(RangeTblEntry, query->rtable)->relid;
  for (auto* output : Each<TargetEntry*>(query->targetList)) {
    if (!OidIsValid(view->target) || !IsA(output->expr, Var)) RefuseMarker(marker);
    view->program->target_columns =
        lappend_int(view->program->target_columns, castNode(Var, output->expr)->varattno);
  }
}

ContinuousView* LoadView(const TriggerRow& trigger) {
  // Until it is complete, an error frees it.
  MemoryContext context =
      AllocSetContextCreate(CurrentMemoryContext, "continuous view", ALLOCSET_START_SMALL_SIZES);
  MemoryContext outer = MemoryContextSwitchTo(context);
  const Marker& marker = *DecodeMarker(trigger);
  auto* view = Allocate<ContinuousView>();
  static_cast<ViewRelations&>(*view) = marker;
  view->context = context;
  view->options = marker.options;
  view->owner = RelationOwner(marker.view);

  Query* definition = StoredQueryOf(marker.definition);
  if (definition == nullptr) RefuseMarker(marker);
  // Its states, and history that cannot be computed again, were counted by the old rules.
  if (marker.options.format == 1) KeepVersion1Words(definition);
  setRuleCheckAsUser(AsNode(definition), view->owner);
  const bool has_target = StatesReadBy(marker.view) != marker.state;
  AnalyzeView(view, definition, has_target);
  if (has_target) ReadTarget(marker, view);
  CheckStorage(*view);

  List* watched = list_copy(view->sources.joined);
  for (const Oid relation : {view->view, view->definition, view->state, view->marks, view->target,
                             view->sources.driver}) {
    watched = lappend_oid(watched, relation);
  }
  view->program->watched = watched;
  MemoryContextSwitchTo(outer);
  MemoryContextSetParent(context, CacheMemoryContext);
  return view;
}

List* CopyFollowers(const List* followers) {
  List* copy = NIL;
  for (const auto* follower : Each<Follower*>(followers)) {
    copy = lappend(copy, PallocCopy(*follower));
  }
  return copy;
}

// Every followed table has one TRUNCATE trigger for each view and source.
List* ReadFollowers(Oid table) {
  List* followers = NIL;
  for (auto* trigger : Each<TriggerRow*>(TriggersOn(table, OwnFunction::kFollowTable))) {
    if (!trigger->is_internal || !TRIGGER_FOR_TRUNCATE(trigger->type)) continue;
    auto* follower = Allocate<Follower>();
    *follower = {atooid(trigger->arguments[0]), atooid(trigger->arguments[1])};
    followers = lappend(followers, follower);
  }
  return followers;
}

}  // namespace

List* FollowersOf(Oid table) {
  if (followers_by_table == nullptr) {
    HASHCTL settings = {};
    settings.keysize = sizeof(Oid);
    settings.entrysize = sizeof(FollowersEntry);
    followers_by_table = hash_create("followed tables", 64, &settings, HASH_ELEM | HASH_BLOBS);
  }
  if (void* entry = hash_search(followers_by_table, &table, HASH_FIND, nullptr)) {
    return CopyFollowers(static_cast<FollowersEntry*>(entry)->followers);
  }
  const uint64_t count_before = invalidation_count;
  List* followers = ReadFollowers(table);
  if (count_before == invalidation_count) {
    MemoryContext outer = MemoryContextSwitchTo(CacheMemoryContext);
    List* cached = CopyFollowers(followers);
    MemoryContextSwitchTo(outer);
    static_cast<FollowersEntry*>(hash_search(followers_by_table, &table, HASH_ENTER, nullptr))
        ->followers = cached;
  }
  return followers;
}

bool IsFollowedBy(Oid table, Follower wanted) {
  for (auto* follower : Each<Follower*>(FollowersOf(table))) {
    if (follower->state == wanted.state && follower->source == wanted.source) return true;
  }
  return false;
}

List* ViewsOnTable(Oid table) {
  List* found = NIL;
  for (auto* follower : Each<Follower*>(FollowersOf(table))) {
    if (follower->source != table) continue;
    if (const ContinuousView* view = FindViewByState(follower->state)) {
      found = lappend(found, AsNode(view));
    }
  }
  return found;
}

const ContinuousView* FindViewByState(Oid state) {
  for (auto* view : Each<ContinuousView*>(loaded_views)) {
    if (view->state == state) return view;
  }
  const uint64_t count_before = invalidation_count;
  List* markers = TriggersOn(state, OwnFunction::kContinuousView);
  if (markers == NIL) return nullptr;
  ContinuousView* view = LoadView(*static_cast<TriggerRow*>(linitial(markers)));
  view->program->is_outdated = count_before != invalidation_count;
  AppendCached(view->program->is_outdated ? &outdated_views : &loaded_views, view);
  return view;
}

const ContinuousView* FindView(Oid view) {
  const Marker* marker = FindMarker(view);
  return marker != nullptr && marker->view == view ? FindViewByState(marker->state) : nullptr;
}

bool IsViewStorage(Oid relation) {
  const Marker* marker = FindMarker(relation);
  return marker != nullptr && marker->view != relation;
}

Oid ContinuousViewNamed(const RangeVar* name) {
  const Oid relation = RangeVarGetRelid(name, NoLock, true);
  const Marker* marker = OidIsValid(relation) ? FindMarker(relation) : nullptr;
  return marker != nullptr && marker->view == relation ? relation : InvalidOid;
}

List* AllViewStates() {
  List* states = NIL;
  for (auto* marker : Each<Marker*>(AllMarkers())) states = lappend_oid(states, marker->state);
  return states;
}

List* ViewsOnView(const ContinuousView& view) { return ViewsOnTable(view.state); }

List* KeepersOf(const ContinuousView& view) {
  List* keepers = NIL;
  for (auto* outer : Each<ContinuousView*>(ViewsOnView(view))) {
    if (outer->options.keep_history) keepers = lappend(keepers, outer);
  }
  return keepers;
}

const ContinuousView* InnerView(const ContinuousView& view) {
  return FindViewByState(StatesReadBy(view.sources.driver));
}

void InitViewCatalog() {
  CacheRegisterRelcacheCallback(OnRelationChanged, 0);
  // Plans have functions inlined, and the checks of domains.
  for (const int cache : {PROCOID, OPEROID, CONSTROID, NAMESPACEOID}) {
    CacheRegisterSyscacheCallback(
        cache, [](Datum, int, uint32) { OutdateViews(InvalidOid); }, 0);
  }
  pg::OnTransaction(pg::Phase::kViews, FreeOutdatedViews);
}

}  // namespace columnar
