#pragma once

#include <string_view>

#include "kernels/step_spec.hpp"

namespace halotile {

// Reads a matrix as editors, spreadsheets and NumPy save it. Throws a UsageError that starts with
// the line, where the text is no matrix or could be two different ones.
Matrix parse_kernel_text(std::string_view text);

}  // namespace halotile
