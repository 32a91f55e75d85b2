#pragma once

#include "apps/mpi/crew.hpp"

// All ranks work on one image at a time. The root opens and commits its output, as one process
// does, and cuts what is left of it into shares, which the ranks draw from the desk.
namespace halotile {

// On the root, in place of `run_tasks`. Its report covers the root's own tiles.
RunReport lead_shared_images(const Crew& crew, const TaskFeed& feed, const RunOptions& options);
// On the root, once the job is over.
void dismiss_followers(const World& world);

// On all other ranks. Returns when they are dismissed.
std::optional<RunReport> follow_shared_images(const Crew& crew);

}  // namespace halotile
