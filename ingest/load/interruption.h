#pragma once

#include <stdexcept>

namespace columnar::ingest {

// The first SIGINT or SIGTERM then only sets a flag and ends a wait. The second ends the program.
void CatchInterruption();
bool is_interrupted();
// Ends early at a signal.
void Pause(int millis);

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace columnar::ingest
