#pragma once

#include "pg/postgres.h"

namespace columnar::views {

// A call of the ProcessUtility hook, and the rest of the chain.
struct UtilityCall {
  ProcessUtility_hook_type next;
  PlannedStmt* planned;
  const char* text;
  bool is_read_only;
  ProcessUtilityContext context;
  ParamListInfo parameters;
  QueryEnvironment* environment;
  DestReceiver* destination;
  QueryCompletion* completion;

  Node* statement() const { return planned->utilityStmt; }

  void Run() const {
    next(planned, text, is_read_only, context, parameters, environment, destination, completion);
  }

  void RunInstead(void* replacement) const {
    auto* changed = static_cast<PlannedStmt*>(palloc(sizeof(PlannedStmt)));
    *changed = *planned;
    changed->utilityStmt = static_cast<Node*>(replacement);
    next(changed, text, is_read_only, context, parameters, environment, destination, completion);
    CommandCounterIncrement();
  }
};

}  // namespace columnar::views
