#pragma once

#include <functional>
#include <optional>
#include <string>

#include "apps/job/options.hpp"
#include "apps/job/record.hpp"

namespace halotile {

enum class Action { create, replace, skip };

struct Decision {
  Action action = Action::create;
  std::string reason;  // for replacing
};

// Why an output with this record is not the one wanted, or nothing if it is up to date.
using StaleTest = std::function<std::optional<std::string>(const Record&)>;

// What is to become of whatever lies under an output's name. Throws an Error if it has to stay.
Decision decide(const std::filesystem::path& output, const ExistingOutput& existing,
                const Options& options, const StaleTest& why_stale);

}  // namespace halotile
