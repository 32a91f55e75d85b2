#pragma once

#include "apps/mpi/world.hpp"
#include "apps/scale/team.hpp"

namespace halotile {

// Every rank calls these. An exception is thrown on all of them.

// What `filter` and `run` do. The root tells the user, and gives the exit status.
int run_on_ranks(const World& world, Job job);

// The team for `scale`.
std::unique_ptr<Team> make_rank_team(const World& world);

}  // namespace halotile
