#include "pg/starting_user.h"

namespace columnar::pg {
namespace {

struct StartedQuery {
  dlist_node link;
  const EState* query;
  Oid user;
  MemoryContextCallback forget;
};

dlist_head started_queries = DLIST_STATIC_INIT(started_queries);  // the youngest first

const StartedQuery* FindStarted(const EState* query) {
  const dlist_node* end = &started_queries.head;
  for (const dlist_node* link = end->next; link != end; link = link->next) {
    const auto* started = reinterpret_cast<const StartedQuery*>(link);
    if (started->query == query) return started;
  }
  return nullptr;
}

}  // namespace

void NoteStartingUser(EState* query) {
  if (FindStarted(query) != nullptr) return;
  auto* started =
      static_cast<StartedQuery*>(MemoryContextAlloc(query->es_query_cxt, sizeof(StartedQuery)));
  const auto forget = [](void* link) { dlist_delete(static_cast<dlist_node*>(link)); };
  *started = {{}, query, GetUserId(), {forget, &started->link, nullptr}};
  dlist_push_head(&started_queries, &started->link);
  MemoryContextRegisterResetCallback(query->es_query_cxt, &started->forget);
}

Oid StartingUserOf(const EState* query) {
  const StartedQuery* started = FindStarted(query);
  return started != nullptr ? started->user : GetUserId();
}

}  // namespace columnar::pg
