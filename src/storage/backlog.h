#pragma once

#include <map>

#include "pg/postgres.h"

namespace columnar {

// The bytes that this backend has left for group commit, by table, until somebody takes note.
inline std::map<Oid, uint64_t> unreported_backlog;

inline void NoteBacklog(Relation table, uint64_t bytes) {
  unreported_backlog[RelationGetRelid(table)] += bytes;
}

}  // namespace columnar
