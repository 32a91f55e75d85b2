#pragma once

#include "apps/job/report.hpp"
#include "apps/mpi/world.hpp"

// Reports as they travel between ranks, and as they are put together.
namespace halotile {

Json pack_box(const Box& box);
Box unpack_box(const Json& packed);

Json pack_file(const FileReport& file, const World& world);
FileReport unpack_file(const Json& packed);

// Adds a run that came later on the same devices.
void append_run(std::optional<RunReport>& all, const RunReport& later);

// Joins the runs of all ranks, each of which calls this. Their clocks are taken to agree at
// `origin`. The time is the longest, the stages are means, and the bottleneck is that of most
// pixels.
std::optional<RunReport> join_runs(const World& world, const std::optional<RunReport>& own,
                                   Clock::time_point origin);

}  // namespace halotile
