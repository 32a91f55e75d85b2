#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "apps/job/options.hpp"
#include "kernels/step_spec.hpp"

namespace halotile {

// What to do, as a user states it in any front end.
struct Job {
  std::vector<std::string> inputs;  // files or patterns, each perhaps with ":/dataset"
  std::string output;               // with "{stem}" if there are several inputs
  std::vector<StepSpec> steps;
  Options options;
  // The job file, if there is one. Relative inputs and outputs start at its folder.
  std::filesystem::path file;
};

// Both throw a UsageError that names the file and the line. Steps are checked later, by `Chain`.
Job read_job_file(const std::filesystem::path& path);
Job parse_job_file(std::string_view text, const std::filesystem::path& path);

}  // namespace halotile
