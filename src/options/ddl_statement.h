#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "options/column_changes.h"
#include "options/stored_options.h"

namespace columnar {

// What a CREATE statement asks for, until its table exists.
struct NewTable {
  std::string name;
  StoredOptions options;
  // CREATE TABLE AS loads rows before the statement ends, so its options are checked at once.
  bool is_loaded_at_once = false;
};

// Collects what one utility statement does to tables, so that their options can follow and the
// restrictions be checked at its end. The object access hook reports to the innermost statement;
// that way inheritance, cascades and subcommands need no handling of their own.
class DdlStatement {
 public:
  explicit DdlStatement(NodeTag tag);
  DdlStatement(const DdlStatement&) = delete;
  DdlStatement& operator=(const DdlStatement&) = delete;
  ~DdlStatement();

  // Null outside utility statements.
  static DdlStatement* Innermost();

  void ExpectTable(NewTable table) { new_table_ = std::move(table); }
  void CheckAtEnd(Oid relation) { changed_.insert(relation); }
  void OnObjectAccess(ObjectAccessType access, Oid catalog, Oid object, int column, void* details);
  void Finish();

 private:
  struct InheritanceChange {
    Oid child;
    Oid parent;
  };

  void OnNewRelation(Oid relation);
  void OnColumnChange(Oid relation);

  NodeTag tag_;
  DdlStatement* outer_;
  std::optional<NewTable> new_table_;
  std::set<Oid> changed_;
  std::map<Oid, FormerColumns> former_columns_;
  std::vector<InheritanceChange> inheritance_changes_;
  std::vector<Oid> new_constraints_;
};

}  // namespace columnar
