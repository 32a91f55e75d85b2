#pragma once

#include "kernels/passes.hpp"
#include "kernels/step.hpp"

namespace halotile {

// A step that runs two steps on one input and combines their results. Without `first`, the input
// itself takes its place.
std::shared_ptr<const Step> combined(Combination how, double factor,
                                     std::shared_ptr<const Step> first,
                                     std::shared_ptr<const Step> second);

}  // namespace halotile
