#pragma once

#include "apps/mpi/world.hpp"
#include "apps/scale/team.hpp"

namespace halotile {

// Every rank calls these two, in this order.

// Narrows `options` to this rank's share of its machine's cores and memory.
void share_host(const World& world, Options& options);

// Opens this rank's share of its machine's devices. If `uses_fft`, which is asked only where
// devices differ, those of another kind than the root's are left out, so a rank other than the root
// may have none.
DevicePool open_rank_devices(const World& world, Options options,
                             const std::function<bool()>& uses_fft);

}  // namespace halotile
