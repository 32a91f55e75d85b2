#pragma once

#include <functional>
#include <string>
#include <vector>

#include "apps/job/options.hpp"

namespace halotile {

// A positional argument, an option or a flag.
struct Argument {
  std::string names;       // "INPUT", or "-o,--output"
  std::string value_name;  // empty for a flag
  std::string help;
  // Gets each value as it was typed, and "true" for a flag. It may throw a UsageError.
  std::function<void(const std::string&)> take;
  bool required = false;
  bool repeats = false;
  std::string heading = "Options";
};

struct Command {
  std::string name;
  std::string summary;
  std::string footer;  // examples, at the end of its help
  std::vector<Argument> arguments;
  std::function<int()> run;  // gives the exit status, or throws
};

// The `take` of an argument that is just kept. The variable must live as long as the command.
inline auto store(std::string& text) {
  return [&text](const std::string& value) { text = value; };
}
inline auto store(bool& flag) {
  return [&flag](const std::string& value) { flag = value == "true"; };
}

// Calls `take`, and puts the option's name in front of its UsageError.
std::function<void(const std::string&)> named(std::string option,
                                              std::function<void(const std::string&)> take);

// For `add_options`: picks the options with these names.
std::function<bool(const OptionSpec&)> only(std::vector<std::string_view> names);

// Adds the options of the table that `wanted` picks. `take` gets those that the user gives.
void add_options(Command& command, const std::function<bool(const OptionSpec&)>& wanted,
                 const std::function<void(const OptionSpec&, const std::string&)>& take);
// The same, for options that go straight into `options`.
void add_options(Command& command, const std::function<bool(const OptionSpec&)>& wanted,
                 Options& options);

// Parses the command line, runs the command, prints its error, and gives the exit status.
int run_command_line(int argc, const char* const* argv, const std::vector<Command>& commands);

}  // namespace halotile
