#include "apps/library/session.hpp"

#include <list>
#include <mutex>

namespace halotile {
namespace {

struct KeptRecipe {
  std::vector<StepSpec> steps;
  Settings settings;
  std::shared_ptr<const Recipe> recipe;
};

struct Kept {
  std::mutex devices_mutex;
  std::map<std::pair<std::string, Upload>, Devices> devices;
  std::mutex recipes_mutex;
  std::list<KeptRecipe> recipes;  // the latest first
};

// Never destroyed: by the time static destructors run, a driver may have been unloaded.
Kept& kept() {
  static Kept& all = *new Kept;
  return all;
}

}  // namespace

Options options_of(const Settings& settings) {
  Options options;
  override_options(options, {settings.begin(), settings.end()});
  return options;
}

std::vector<StepSpec> specs_of(const FilterSteps& steps) {
  std::vector<StepSpec> specs;
  for (const FilterStep& step : steps) {
    StepSpec& spec = specs.emplace_back(parse_step(step.text));
    for (const auto& [key, value] : step.parameters) {
      if (!spec.parameters.emplace(key, value).second)
        throw UsageError("{}: {}: it is given twice", spec.name, key);
    }
    if (!step.weights.empty()) spec.weights = matrix_from_rows(step.weights);
  }
  return specs;
}

Devices kept_devices(const DeviceOptions& options) {
  const std::scoped_lock lock(kept().devices_mutex);
  Devices& devices = kept().devices[{options.selection, options.upload}];
  if (devices.empty()) devices = open_devices(options);
  return devices;
}

std::shared_ptr<const Recipe> kept_recipe(const FilterSteps& steps, const Settings& settings) {
  constexpr std::size_t most_recipes = 8;
  const std::vector<StepSpec> specs = specs_of(steps);
  std::list<KeptRecipe>& recipes = kept().recipes;
  std::unique_lock lock(kept().recipes_mutex);
  const auto found = std::ranges::find_if(recipes, [&](const KeptRecipe& one) {
    return one.settings == settings && one.steps == specs;
  });
  if (found != recipes.end()) {
    recipes.splice(recipes.begin(), recipes, found);
    return found->recipe;
  }
  lock.unlock();
  auto recipe = std::make_shared<const Recipe>(specs, options_of(settings));
  if (!recipe->files_read().empty()) return recipe;
  lock.lock();
  recipes.push_front({specs, settings, recipe});
  if (recipes.size() > most_recipes) recipes.pop_back();
  return recipe;
}

Failure stopped_failure() { return {Failure::Kind::stopped, "stopped by the progress callback"}; }

}  // namespace halotile
