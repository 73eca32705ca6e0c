#pragma once

#include <span>

// Each takes the words from its own name on, and returns the program's exit status.
namespace columnar::ingest {

int ServeCommand(std::span<char*> words);
int LoadCommand(std::span<char*> words);
int TailCommand(std::span<char*> words);

}  // namespace columnar::ingest
