#pragma once

#include <string_view>

// Which lines belong to the entry before them, where no times say so.
namespace columnar::ingest {

size_t Indentation(std::string_view line);

// A line that the stack traces of Java, Python, .NET, Go and Node.js leave unindented.
bool IsPartOfTrace(std::string_view line);

// `entry` is the lines so far.
bool Continues(std::string_view entry, std::string_view line);

}  // namespace columnar::ingest
