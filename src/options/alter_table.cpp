#include "options/alter_table.h"

#include "options/create_table.h"
#include "options/option_definitions.h"
#include "options/partition_options.h"
#include "options/resolution.h"
#include "options/restrictions.h"
#include "pg/compat_upkeep.h"
#include "pg/guard.h"

namespace columnar {
namespace {

bool IsOptionCommand(const AlterTableCmd& command) {
  return command.subtype == AT_SetRelOptions || command.subtype == AT_ResetRelOptions;
}

const AlterTableCmd* FindMethodCommand(const AlterTableStmt& statement) {
  for (int i = 0; i < list_length(statement.cmds); ++i) {
    const AlterTableCmd* command = list_nth_node(AlterTableCmd, statement.cmds, i);
    if (command->subtype == AT_SetAccessMethod) return command;
  }
  return nullptr;
}

// An ALTER TABLE, taken apart.
struct SortedCommands {
  StoredOptions options;  // ours, as they will be
  bool names_our_options = false;
  List* postgres_options = NIL;
  List* others = NIL;
};

SortedCommands SortCommands(const AlterTableStmt& statement, const RelationEntry& table) {
  SortedCommands sorted{.options = ReadStoredOptions(table.oid)};
  for (int i = 0; i < list_length(statement.cmds); ++i) {
    AlterTableCmd* command = list_nth_node(AlterTableCmd, statement.cmds, i);
    if (IsOptionCommand(*command)) {
      const bool is_reset = command->subtype == AT_ResetRelOptions;
      auto* clause = castNode(List, command->def);
      for (const auto& [name, value] : TakeOptionsFromClause(&clause, is_reset)) {
        sorted.names_our_options = true;
        sorted.options.erase(name);
        if (!is_reset) sorted.options.emplace(name, value);
      }
      command->def = reinterpret_cast<Node*>(clause);
      if (clause == NIL) continue;
      pg::Call([&] { sorted.postgres_options = lappend(sorted.postgres_options, command); });
    } else if (command->subtype == AT_SetAccessMethod && table.is_partitioned() &&
               !pg::kPartitionedTablesHaveAccessMethod) {
      sorted.options.emplace(kPartitionMethodOption, "columnar");
    } else {
      pg::Call([&] { sorted.others = lappend(sorted.others, command); });
    }
  }
  return sorted;
}

void RefuseOurOptions(const AlterTableStmt& statement) {
  for (int i = 0; i < list_length(statement.cmds); ++i) {
    const AlterTableCmd* command = list_nth_node(AlterTableCmd, statement.cmds, i);
    if (command->subtype != AT_SetRelOptions) continue;
    auto* clause = castNode(List, command->def);
    const StoredOptions ours = TakeOptionsFromClause(&clause);
    if (!ours.empty()) throw OptionNeedsColumnarError(ours.begin()->first);
  }
}

void LeaveColumnar(AlterTableStmt& statement, const RelationEntry& table) {
  RefuseOurOptions(statement);
  if (HasRetention(ReadStoredOptions(table.oid))) {
    pg::Report(NOTICE, Format("retention no longer applies to table \"%s\"", NameStr(table.name)));
  }
  WriteStoredOptions(table.oid, {});
  if (table.is_partitioned() && !pg::kPartitionedTablesHaveAccessMethod) {
    const AlterTableCmd* command = FindMethodCommand(statement);
    pg::Call([&] {
      get_table_am_oid(command->name, false);
      statement.cmds = list_delete_ptr(statement.cmds, const_cast<AlterTableCmd*>(command));
    });
  }
}

void RefuseOnlyWithPartitions(const AlterTableStmt& statement, const RelationEntry& table) {
  if (statement.relation->inh || PartitionTree(table.oid, NoLock).size() == 1) return;
  throw Error(ERRCODE_INVALID_TABLE_DEFINITION,
              "columnar options must be changed on the partitions too")
      .Hint("Do not specify the ONLY keyword.");
}

}  // namespace

bool AltersStorage(Node* statement) {
  if (!IsA(statement, AlterTableStmt)) return false;
  const List* commands = castNode(AlterTableStmt, statement)->cmds;
  for (int i = 0; i < list_length(commands); ++i) {
    const AlterTableCmd* command = list_nth_node(AlterTableCmd, commands, i);
    if (IsOptionCommand(*command) || command->subtype == AT_SetAccessMethod ||
        command->subtype == AT_SetLogged) {
      return true;
    }
  }
  return false;
}

void AlterStorage(AlterTableStmt& statement, DdlStatement& ddl,
                  const std::function<void(AlterTableStmt*)>& run) {
  const RelationEntry table = LookUpRelation(pg::Call([&] {
    return AlterTableLookupRelation(&statement, AlterTableGetLockLevel(statement.cmds));
  }));
  if (!table.stores_rows() && !table.is_partitioned()) return run(&statement);

  const AlterTableCmd* method = FindMethodCommand(statement);
  const bool was_columnar = IsColumnarTable(table) || IsColumnarParent(table);
  const bool will_be_columnar =
      method != nullptr
          ? IsColumnarMethodName(method->name)
          : was_columnar || (table.is_partitioned() && !OidIsValid(table.access_method));
  if (!will_be_columnar) {
    if (was_columnar) LeaveColumnar(statement, table);
    if (table.access_method == HEAP_TABLE_AM_OID) RefuseOurOptions(statement);
    return run(&statement);
  }

  const SortedCommands sorted = SortCommands(statement, table);
  ParseOptionValues(sorted.options);
  if (sorted.names_our_options) RefuseOnlyWithPartitions(statement, table);

  const auto run_commands = [&](List* commands) {
    AlterTableStmt part = statement;
    part.cmds = commands;
    run(&part);
    pg::Call([] { CommandCounterIncrement(); });
  };
  SetOptionsOfTree(table, WithInheritedOptions(table, sorted.options));
  if (sorted.postgres_options != NIL) {
    // PostgreSQL validates all stored options when it changes one, so ours step aside. They are
    // back for the other commands, whose rewrite needs them.
    const StoredOptions ours = ReadStoredOptions(table.oid);
    WriteStoredOptions(table.oid, {});
    run_commands(sorted.postgres_options);
    WriteStoredOptions(table.oid, ours);
  }
  // With no command left, this still fires the event triggers.
  if (sorted.others != NIL || sorted.postgres_options == NIL) run_commands(sorted.others);
  ddl.CheckAtEnd(table.oid);
}

}  // namespace columnar
