#pragma once

#include "apps/mpi/desk.hpp"

namespace halotile {

// One rank's place in a job that several run.
struct Crew {
  const World& world;
  Desk& desk;
  const Batch& batch;
  const Devices& devices;  // this rank's; none if it sits the job out
  Index hands = 1;         // the ranks that have devices
  Index place = 0;         // this rank's among those

  // Gives this rank's next of `count` pieces of work. Its first is set aside for it, so that a rank
  // that starts late still takes part.
  std::function<std::optional<Index>()> drawing(Index queue, Index count) const {
    return [this, queue, count,
            first = std::make_shared<std::atomic_flag>()]() -> std::optional<Index> {
      const std::optional<Index> drawn = first->test_and_set() ? desk.draw(queue) : place - hands;
      return drawn && *drawn + hands < count ? std::optional(*drawn + hands) : std::nullopt;
    };
  }
};

}  // namespace halotile
