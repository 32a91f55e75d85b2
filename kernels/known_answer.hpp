#pragma once

#include <string>

#include "engine/border.hpp"
#include "kernels/step.hpp"

// Drivers have miscompiled valid programs. These run passes on a few made-up pixels, once for each
// device and kind of operands, and throw a DeviceError unless the host gets the same.
namespace halotile {

// `identity` is the same for steps that do the same, and starts with the step's name.
void check_step(Workspace& workspace, const Step& step, const std::string& identity,
                const Operands& like);

void check_border_filling(Workspace& workspace, BorderMode mode);

}  // namespace halotile
