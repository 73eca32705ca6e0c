#pragma once

#include "views/jobs.h"

namespace columnar {

// When the job is due, or its pause after a failure ends.
TimestampTz NextRunOf(const ViewJob& job);

void AttemptViewJob(const ViewJob& job);

}  // namespace columnar
