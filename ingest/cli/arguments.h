#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "ingest/database/connection.h"

namespace columnar::ingest {

class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The options of one command, which are also its help.
class Arguments {
 public:
  // It starts with the options of the connection, as psql names them.
  Arguments(std::string introduction, ConnectionOptions& connection);

  using Take = std::function<void(const std::string& value)>;
  void Add(const char* name, const char* value_name, const char* help, Take take, char letter = 0);
  void AddText(const char* name, const char* value_name, const char* help, std::string& text,
               char letter = 0);
  void AddFlag(const char* name, const char* help, bool& flag, char letter = 0);
  void AddNumber(const char* name, const char* help, int least, int most,
                 std::function<void(int)> take);

  // The first word is the command. Returns the words that are not options. For --help, it prints
  // and exits.
  std::vector<std::string> Parse(std::span<char*> words) const;

 private:
  struct Option {
    const char* name;
    const char* value_name;  // Null for a flag.
    const char* help;
    Take take;
    char letter;
  };

  [[noreturn]] void PrintHelp() const;

  std::string introduction_;
  std::vector<Option> options_;
};

}  // namespace columnar::ingest
