#include "apps/job/version.hpp"

namespace halotile {

std::string_view program_version() { return HALOTILE_VERSION; }

}  // namespace halotile
