#pragma once

#include "pg/guard.h"

namespace columnar {

// Keeps a relation open for a scope. The lock lasts until the transaction ends, unless released.
class OpenRelation {
 public:
  enum class IfMissing { kFail, kSkip };

  OpenRelation(Oid relation, LOCKMODE mode, IfMissing if_missing = IfMissing::kFail)
      : relation_(pg::Call([&] {
          return if_missing == IfMissing::kFail ? relation_open(relation, mode)
                                                : try_relation_open(relation, mode);
        })) {}
  OpenRelation(const OpenRelation&) = delete;
  OpenRelation& operator=(const OpenRelation&) = delete;
  ~OpenRelation() {
    if (relation_ != nullptr && !pg::IsUnwinding()) relation_close(relation_, released_at_close_);
  }

  void ReleaseAtClose(LOCKMODE mode) { released_at_close_ = mode; }

  explicit operator bool() const { return relation_ != nullptr; }
  Relation get() const { return relation_; }
  Relation operator->() const { return relation_; }

 private:
  Relation relation_;
  LOCKMODE released_at_close_ = NoLock;
};

}  // namespace columnar
