#pragma once

#include <string_view>

namespace halotile {

std::string_view program_version();

}  // namespace halotile
