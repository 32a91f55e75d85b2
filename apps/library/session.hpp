#pragma once

#include <halotile/halotile.hpp>

#include "apps/job/recipe.hpp"

// What the library's functions share: their arguments in the job layer's terms, and what they keep
// between calls.
namespace halotile {

Options options_of(const Settings& settings);
std::vector<StepSpec> specs_of(const FilterSteps& steps);

Devices kept_devices(const DeviceOptions& options);

// The same recipe for the same arguments, unless it reads files, which may have changed.
std::shared_ptr<const Recipe> kept_recipe(const FilterSteps& steps, const Settings& settings);

Failure stopped_failure();

// Runs `work`, and turns halotile's own errors into a Failure.
template <typename Work>
auto with_failures(const Work& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw Failure(Failure::Kind::usage, error.what());
  } catch (const DeviceError& error) {
    throw Failure(Failure::Kind::device, error.what());
  } catch (const Error& error) {
    throw Failure(Failure::Kind::other, error.what());
  }
}

}  // namespace halotile
