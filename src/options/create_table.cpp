#include "options/create_table.h"

#include "options/columnar_relations.h"
#include "options/option_definitions.h"
#include "options/resolution.h"
#include "pg/compat_upkeep.h"
#include "pg/guard.h"

namespace columnar {
namespace {

IntoClause* IntoClauseOf(Node* statement) {
  if (IsA(statement, ExplainStmt)) {
    Node* query = castNode(ExplainStmt, statement)->query;
    statement = IsA(query, Query) ? castNode(Query, query)->utilityStmt : nullptr;
  }
  if (statement == nullptr || !IsA(statement, CreateTableAsStmt)) return nullptr;
  return castNode(CreateTableAsStmt, statement)->into;
}

// PostgreSQL locks these relations and checks the user's rights when it runs the statement.
RelationEntry PeekAtRelation(const RangeVar* name) {
  return LookUpRelation(pg::Call([&] { return RangeVarGetRelid(name, NoLock, true); }));
}

StoredOptions TakeOptionsOfNewTable(List** clause, const char* method, bool is_columnar) {
  if (is_columnar) {
    StoredOptions options = TakeOptionsFromClause(clause);
    ParseOptionValues(options);
    return options;
  }
  // Another access method may have options of the same names.
  if (strcmp(method != nullptr ? method : default_table_access_method, "heap") == 0 &&
      ClauseHasOurOptions(*clause)) {
    throw OptionNeedsColumnarError(TakeOptionsFromClause(clause).begin()->first);
  }
  return {};
}

// Retention is left out: a copy is often made in order to keep rows for longer.
void AddOptionsOfLikeSources(const CreateStmt& statement, StoredOptions& options) {
  for (int i = 0; i < list_length(statement.tableElts); ++i) {
    auto* element = static_cast<Node*>(list_nth(statement.tableElts, i));
    if (!IsA(element, TableLikeClause)) continue;
    const TableLikeClause* like = castNode(TableLikeClause, element);
    if ((like->options & CREATE_TABLE_LIKE_STORAGE) == 0) continue;
    const RelationEntry source = PeekAtRelation(like->relation);
    if (!IsColumnarTable(source) && !IsColumnarParent(source)) continue;
    StoredOptions copied = ReadStoredOptions(source.oid);
    for (const char* option : kRetentionOptions) copied.erase(option);
    copied.erase(kPartitionMethodOption);
    options.merge(copied);
  }
}

NewTable PreparePlainCreate(CreateStmt& statement) {
  const bool is_partitioned = statement.partspec != nullptr;
  if (statement.accessMethod == nullptr && statement.partbound != nullptr) {
    const RelationEntry parent = PeekAtRelation(linitial_node(RangeVar, statement.inhRelations));
    if (parent.is_partitioned() && OidIsValid(parent.access_method)) {
      statement.accessMethod = pg::Call([&] { return get_am_name(parent.access_method); });
    } else if (IsColumnarParent(parent) && !is_partitioned) {
      statement.accessMethod = pg::Call([] { return pstrdup("columnar"); });
    }
  }
  const bool is_columnar = IsColumnarMethodName(statement.accessMethod);
  const bool leaves_method_open = is_partitioned && statement.accessMethod == nullptr;
  StoredOptions options = TakeOptionsOfNewTable(&statement.options, statement.accessMethod,
                                                is_columnar || leaves_method_open);
  if (is_columnar) AddOptionsOfLikeSources(statement, options);
  if (is_partitioned && is_columnar && !leaves_method_open &&
      !pg::kPartitionedTablesHaveAccessMethod) {
    statement.accessMethod = nullptr;
    options.emplace(kPartitionMethodOption, "columnar");
  }
  return {.name = statement.relation->relname, .options = std::move(options)};
}

}  // namespace

bool CreatesTable(Node* statement) {
  return IsA(statement, CreateStmt) || IntoClauseOf(statement) != nullptr;
}

void PrepareCreateTable(Node* statement, DdlStatement& ddl) {
  IntoClause* into = IntoClauseOf(statement);
  if (into == nullptr) {
    ddl.ExpectTable(PreparePlainCreate(*castNode(CreateStmt, statement)));
    return;
  }
  ddl.ExpectTable({.name = into->rel->relname,
                   .options = TakeOptionsOfNewTable(&into->options, into->accessMethod,
                                                    IsColumnarMethodName(into->accessMethod)),
                   .is_loaded_at_once = true});
}

bool IsColumnarMethodName(const char* name) {
  return strcmp(name != nullptr ? name : default_table_access_method, "columnar") == 0;
}

Error OptionNeedsColumnarError(const std::string& option) {
  return Error(ERRCODE_INVALID_PARAMETER_VALUE,
               Format("unrecognized parameter \"%s\"", option.c_str()))
      .Hint("This is an option of tables with USING columnar.");
}

}  // namespace columnar
