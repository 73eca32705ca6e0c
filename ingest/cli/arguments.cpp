#include "ingest/cli/arguments.h"

#include <getopt.h>

#include <algorithm>
#include <cstdio>

#include "ingest/records/ascii.h"

namespace columnar::ingest {

Arguments::Arguments(std::string introduction, ConnectionOptions& connection)
    : introduction_(std::move(introduction)) {
  AddText("dbname", "DATABASE", "a name, connection string or URI; PGHOST and the like apply",
          connection.database, 'd');
  AddText("host", "HOST", "the server's host or socket folder", connection.host, 'h');
  AddText("port", "PORT", "the server's port", connection.port, 'p');
  AddText("username", "ROLE", "the role to connect as", connection.user, 'U');
}

void Arguments::Add(const char* name, const char* value_name, const char* help, Take take,
                    char letter) {
  options_.push_back({name, value_name, help, std::move(take), letter});
}

void Arguments::AddText(const char* name, const char* value_name, const char* help,
                        std::string& text, char letter) {
  Add(
      name, value_name, help, [&text](const std::string& value) { text = value; }, letter);
}

void Arguments::AddFlag(const char* name, const char* help, bool& flag, char letter) {
  Add(
      name, nullptr, help, [&flag](const std::string&) { flag = true; }, letter);
}

void Arguments::AddNumber(const char* name, const char* help, int least, int most,
                          std::function<void(int)> take) {
  Add(name, "N", help, [=, take = std::move(take)](const std::string& value) {
    const std::optional<int> number = ParseNumber<int>(value);
    if (!number || *number < least || *number > most) {
      throw UsageError(std::string("--") + name + " takes a number from " + std::to_string(least) +
                       " to " + std::to_string(most));
    }
    take(*number);
  });
}

void Arguments::PrintHelp() const {
  std::printf("%s\n\nOptions:\n", introduction_.c_str());
  for (const Option& option : options_) {
    std::string form = option.letter != 0 ? std::string{'-', option.letter, ',', ' '} : "    ";
    form.append("--").append(option.name);
    if (option.value_name != nullptr) form.append(" ").append(option.value_name);
    std::printf("  %-27s %s\n", form.c_str(), option.help);
  }
  std::exit(0);
}

std::vector<std::string> Arguments::Parse(std::span<char*> words) const {
  constexpr int kFirstLongCode = 256;
  const auto code_of = [&](const Option& known) {
    return known.letter != 0 ? known.letter
                             : kFirstLongCode + static_cast<int>(&known - options_.data());
  };
  constexpr int kHelpCode = kFirstLongCode - 1;
  std::vector<option> long_options = {{"help", no_argument, nullptr, kHelpCode}};
  std::string letters = ":";
  for (const Option& known : options_) {
    const bool has_value = known.value_name != nullptr;
    long_options.push_back(
        {known.name, has_value ? required_argument : no_argument, nullptr, code_of(known)});
    if (known.letter != 0) (letters += known.letter) += has_value ? ":" : "";
  }
  long_options.push_back({});

  const auto count = static_cast<int>(words.size());
  for (int code; (code = getopt_long(count, words.data(), letters.c_str(), long_options.data(),
                                     nullptr)) != -1;) {
    if (code == kHelpCode) PrintHelp();
    const auto found = std::ranges::find(options_, code, code_of);
    if (found == options_.end()) {
      const std::string word = code == '?' && optopt > 0 && optopt < kHelpCode
                                   ? std::string{'-', static_cast<char>(optopt)}
                                   : words[optind - 1];
      throw UsageError(code == ':' ? word + " needs a value" : "unknown option " + word);
    }
    found->take(optarg != nullptr ? optarg : "");
  }
  return {words.begin() + optind, words.end()};
}

}  // namespace columnar::ingest
