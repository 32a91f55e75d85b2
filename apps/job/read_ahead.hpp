#pragma once

#include <functional>

#include "apps/job/batch.hpp"

namespace halotile {

// Reads the start of an input until `enough` says so. Its first tiles then find their bytes in the
// page cache, and their chunks decoded in the source's.
void read_ahead(const PreparedFile& file, const std::function<bool()>& enough);

}  // namespace halotile
