#pragma once

#include "apps/cli/command.hpp"
#include "apps/job/job.hpp"

// Each command has a file of its own, and a line in the table of each program that offers it.
namespace halotile {

// Carries out a job, tells the user, and gives the exit status.
using JobRunner = std::function<int(const Job&)>;
int run_in_this_process(const Job& job);
// What --dry-run does: lists each input with its output and its fate.
int print_forecast(const Job& job);

Command filter_command(const JobRunner& runner = run_in_this_process);
Command run_command(const JobRunner& runner = run_in_this_process,
                    const JobRunner& dry_runner = print_forecast);
// Hands `work` the processes that `scale` measures, and gives its exit status.
class Team;
using TeamRunner = std::function<int(const std::function<int(Team&)>& work)>;
int with_solo_team(const std::function<int(Team&)>& work);

Command scale_command(const TeamRunner& runner = with_solo_team);
Command info_command();
Command devices_command();
Command synth_command();
Command verify_command();
Command preview_command();

// The steps and their parameters, for the help of a command that takes -f.
std::string steps_help();
// The option -f. The list must live as long as the command.
Argument steps_argument(std::vector<StepSpec>& steps, std::string help, bool required = false);

}  // namespace halotile
