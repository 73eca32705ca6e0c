#pragma once

// Follows the client's current statement, and acts on the policies that it meets.
//
// PostgreSQL works on a statement in phases: planning, starting, running and finishing a plan, or
// running a utility command. Phases inside another belong to the outermost one's statement. These
// functions raise PostgreSQL's errors, and hold no object with a destructor.

#include <cstdint>

#include "pg/postgres.h"
#include "workload/rules.h"

namespace columnar::workload {

enum class AfterPhase {
  kMayPause,  // The client may take its time before the next phase.
  kGoesOn,    // The next phase follows at once.
  kEnds,
};

// `statement` is a Query or a PlannedStmt. Even if this fails, one of the next two must follow.
void EnterPhase(const Node* statement);
void LeavePhase(AfterPhase after);
void AbandonPhase();

// The rules if the statement is subject to them, or else null.
const Rules* StatementRules();

// Whether the current phase is the statement's own, and not that of a function that it called.
bool InOutermostPlan();

// What the statement has used, by all its processes, up to their last batch.
Usage StatementUsage();
// Makes that include what earlier statements used.
void ResumeStatementFrom(const Usage& earlier);

// Publishes the meter, and cancels or logs the statement if a policy says so.
void CheckStatement();

// Names the policy in the error of a statement that the timer has cancelled.
void RelabelCancellation(void*);

// The rest is for what happens outside any phase.
void PrepareForStatement();
void CleanUpAfterAbort();
void RelabelCancellationOutsidePhase(ErrorData* error);

}  // namespace columnar::workload
