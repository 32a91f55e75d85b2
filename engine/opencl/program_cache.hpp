#pragma once

#include <string>

#include "engine/opencl/api.hpp"

namespace halotile {

// Builds a program, or loads what an earlier process built from the same text for the same driver.
// Throws cl::BuildError.
cl::Program build_program(const cl::Context& context, const cl::Device& device,
                          const std::string& source);

}  // namespace halotile
