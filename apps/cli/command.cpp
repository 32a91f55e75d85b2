#include "apps/cli/command.hpp"

#include <CLI/CLI.hpp>

#include "apps/cli/console.hpp"
#include "apps/cli/interrupts.hpp"
#include "apps/job/values.hpp"
#include "apps/job/version.hpp"
#include "engine/error.hpp"

namespace halotile {
namespace {

constexpr const char* overview = R"(Examples:
  halotile synth scan.tif --size 9216x7824
  halotile filter scan.tif -o out.h5 -f gaussian:sigma=2
  halotile verify scan.tif out.h5

'halotile COMMAND --help' describes a command.
Exit status: 0 done; 2 the command, a step, a kernel file or the job file is wrong;
1 any other failure; 128+N after signal N.)";

void declare(CLI::App& app, const Argument& argument) {
  CLI::Option* option = nullptr;
  if (argument.value_name.empty()) {
    option = app.add_flag_function(
        argument.names, [&](std::int64_t count) { argument.take(count > 0 ? "true" : "false"); },
        argument.help);
  } else {
    const auto take_each = [&](const CLI::results_t& values) {
      for (const std::string& value : values) argument.take(value);
      return true;
    };
    option = app.add_option(argument.names, take_each, argument.help);
    if (argument.repeats) option->take_all();
    if (option->get_positional() && argument.repeats) option->expected(1, -1)->allow_extra_args();
    option->option_text(option->get_positional() ? " " : argument.value_name);
  }
  option->required(argument.required)->group(argument.heading);
}

// CLI11 lists what it could not place; this says what may have been meant.
std::string explain_extra(const CLI::App& app, const std::string& extra) {
  std::vector<std::string> known;
  if (extra.starts_with('-')) {
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    const std::string name = extra.substr(0, extra.find('='));
    return fmt::format("unknown option {}; did you mean {}?", name, nearest_word(name, known));
  }
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  if (known.empty()) return fmt::format("unexpected argument '{}'", extra);
  return fmt::format("unknown command '{}'; did you mean '{}'?", extra, nearest_word(extra, known));
}

int parse_and_run(int argc, const char* const* argv, const std::vector<Command>& commands) {
  CLI::App app("Filters scans too large for memory on OpenCL devices.", "halotile");
  app.get_formatter()->column_width(30);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.set_version_flag("--version", fmt::format("halotile {}", program_version()));
  app.require_subcommand(0, 1);
  app.footer(overview);
  const Command* chosen = nullptr;
  const CLI::App* parser = &app;
  for (const Command& command : commands) {
    CLI::App* sub = app.add_subcommand(command.name, command.summary);
    sub->group("Commands")->footer(command.footer)->preparse_callback([&, sub](std::size_t) {
      chosen = &command;
      parser = sub;
    });
    for (const Argument& argument : command.arguments) declare(*sub, argument);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    const CLI::App& failed = app.remaining().empty() ? *parser : app;
    const std::vector<std::string> extras = failed.remaining();
    throw UsageError("{}\nSee 'halotile {}--help'.",
                     extras.empty() ? error.what() : explain_extra(failed, extras.front()),
                     chosen ? chosen->name + " " : "");
  }
  if (chosen) return chosen->run();
  fmt::print(stderr, "{}", app.help());
  return 2;
}

}  // namespace

std::function<void(const std::string&)> named(std::string option,
                                              std::function<void(const std::string&)> take) {
  return [option = std::move(option), take = std::move(take)](const std::string& value) {
    try {
      take(value);
    } catch (const UsageError& error) {
      throw UsageError("{}: {}", option, error.what());
    }
  };
}

std::function<bool(const OptionSpec&)> only(std::vector<std::string_view> names) {
  return [names = std::move(names)](const OptionSpec& option) {
    return std::ranges::find(names, option.name) != names.end();
  };
}

void add_options(Command& command, const std::function<bool(const OptionSpec&)>& wanted,
                 const std::function<void(const OptionSpec&, const std::string&)>& take) {
  for (const OptionSpec& option : option_table()) {
    if (!wanted(option)) continue;
    command.arguments.push_back(
        {.names = fmt::format("--{}", option.name),
         .value_name = std::string(option.value_name),
         .help = std::string(option.help),
         .take = [take, &option](const std::string& value) { take(option, value); },
         .heading = option.shapes_result() ? "Options that shape the result" : "Run options"});
  }
}

void add_options(Command& command, const std::function<bool(const OptionSpec&)>& wanted,
                 Options& options) {
  add_options(command, wanted, [&options](const OptionSpec& option, const std::string& value) {
    set_option(options, option.name, value);
  });
}

int run_command_line(int argc, const char* const* argv, const std::vector<Command>& commands) {
  int status = 0;
  try {
    status = parse_and_run(argc, argv, commands);
  } catch (const std::exception&) {
    print_error(std::current_exception());
    status = exit_status(std::current_exception());
  }
  return interrupt_signal() != 0 ? 128 + interrupt_signal() : status;
}

}  // namespace halotile
