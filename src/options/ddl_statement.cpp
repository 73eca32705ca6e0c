#include "options/ddl_statement.h"

#include "options/columnar_relations.h"
#include "options/partition_options.h"
#include "options/resolution.h"
#include "options/restrictions.h"
#include "pg/guard.h"

namespace columnar {
namespace {

DdlStatement* innermost_statement = nullptr;

// PostgreSQL gives the copy that SET ACCESS METHOD fills a TOAST table only if the original has
// one.
void CompleteCopyOfColumnarTable(Oid copy) {
  const Oid original = pg::Call([&] {
    // The new relation is in the relcache, though its row in pg_class is not visible yet.
    Relation relation = relation_open(copy, NoLock);
    const Oid rewritten = relation->rd_rel->relrewrite;
    relation_close(relation, NoLock);
    return rewritten;
  });
  if (!OidIsValid(original) || !IsColumnarTable(LookUpRelation(original))) return;
  pg::Call([&] {
    CommandCounterIncrement();
    NewHeapCreateToastTable(copy, 0, AccessExclusiveLock, InvalidOid);
  });
}

}  // namespace

DdlStatement::DdlStatement(NodeTag tag) : tag_(tag), outer_(innermost_statement) {
  innermost_statement = this;
}

DdlStatement::~DdlStatement() { innermost_statement = outer_; }

DdlStatement* DdlStatement::Innermost() { return innermost_statement; }

void DdlStatement::OnObjectAccess(ObjectAccessType access, Oid catalog, Oid object, int column,
                                  void* details) {
  if (access != OAT_POST_CREATE && access != OAT_POST_ALTER && access != OAT_DROP) return;
  if (catalog == AccessMethodRelationId && access == OAT_DROP && object == ColumnarAccessMethod()) {
    // These parents outlive the extension, and could not be restored with its options.
    for (Oid parent : ListColumnarParents()) WriteStoredOptions(parent, {});
  }
  if (catalog != RelationRelationId && catalog != InheritsRelationId &&
      catalog != ConstraintRelationId) {
    return;
  }
  if (!OidIsValid(ColumnarAccessMethod())) return;

  if (catalog == InheritsRelationId) {
    inheritance_changes_.push_back(
        {object, static_cast<ObjectAccessPostAlter*>(details)->auxiliary_id});
  } else if (catalog == ConstraintRelationId) {
    if (access == OAT_POST_CREATE) new_constraints_.push_back(object);
  } else if (column > 0) {
    OnColumnChange(object);
  } else if (access == OAT_POST_CREATE) {
    // Internal relations are the copies that a rewrite makes.
    if (!static_cast<ObjectAccessPostCreate*>(details)->is_internal) {
      OnNewRelation(object);
    } else if (tag_ == T_AlterTableStmt) {
      CompleteCopyOfColumnarTable(object);
    }
  }
}

void DdlStatement::OnNewRelation(Oid relation) {
  // PostgreSQL has left a new table or index ready for this when it calls the hook.
  pg::Call([] { CommandCounterIncrement(); });
  const RelationEntry entry = LookUpRelation(relation);
  if (!entry.stores_rows() && !entry.is_partitioned()) return;
  CheckAtEnd(relation);
  if (!new_table_ || new_table_->name != NameStr(entry.name)) return;

  WriteStoredOptions(relation, new_table_->options);
  if (new_table_->is_loaded_at_once) {
    ValidateOptions(relation);
    CheckRestrictions(relation);
  }
  new_table_.reset();
}

void DdlStatement::OnColumnChange(Oid relation) {
  // The hook runs before the change is visible, so the first call still sees the old columns.
  if (former_columns_.contains(relation)) return;
  const RelationEntry entry = LookUpRelation(relation);
  if (!IsColumnarTable(entry) && !IsColumnarParent(entry)) return;
  former_columns_.emplace(relation, FormerColumns(relation));
}

void DdlStatement::Finish() {
  if (changed_.empty() && former_columns_.empty() && inheritance_changes_.empty() &&
      new_constraints_.empty()) {
    return;
  }
  pg::Call([] { CommandCounterIncrement(); });
  if (!OidIsValid(ColumnarAccessMethod())) return;

  for (const auto& [relation, columns] : former_columns_) {
    columns.UpdateOptions();
    ValidateOptions(relation);
  }
  for (const auto& [child, parent] : inheritance_changes_) {
    if (!LookUpRelation(parent).is_partitioned()) continue;
    if (LookUpRelation(child).is_partition) {
      InheritOptionsOnAttach(child);
      CheckAtEnd(child);
    } else {
      DropInheritedRetentionOnDetach(child, parent);
    }
  }
  for (Oid relation : changed_) {
    for (Oid member : PartitionTree(relation, NoLock)) {
      const RelationEntry entry = LookUpRelation(member);
      if (IsColumnarTable(entry) || IsColumnarParent(entry)) ValidateOptions(member);
    }
    CheckRestrictions(relation);
  }
  for (Oid constraint : new_constraints_) CheckNewConstraint(constraint);
}

}  // namespace columnar
