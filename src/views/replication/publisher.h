#pragma once

// What a subscription's worker can learn of its publisher.

#include "views/continuous_view.h"

namespace columnar::views {

// Whether this process applies a subscription that also brings the rows of `table`.
bool IsAlsoSubscribed(Oid table);

// The rest is for a worker that makes a table's first copy, while its connection is idle.

void RunOnPublisher(const char* sql);

// Whether the subscription is to all tables, and the publisher has the same view.
bool PublisherHasTwinOf(const ContinuousView& view);

int ColumnCountOnPublisher(Oid table);

// Adds the rows of the publisher's table of the same name, as they are stored. That may lack the
// last columns. It needs a transaction on the publisher.
void CopyFromPublisher(Oid table);

}  // namespace columnar::views
