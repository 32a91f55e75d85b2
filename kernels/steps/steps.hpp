#pragma once

#include "kernels/parameters.hpp"
#include "kernels/step.hpp"

namespace halotile {

using StepPointer = std::shared_ptr<const Step>;

// Finds the step by its name, and refuses keys that it does not have.
StepPointer make_step(Parameters& parameters);

// To float32, and to the nearest int32.
StepPointer conversion_step();
StepPointer rounding_step();

}  // namespace halotile
