#include "apps/cli/commands.hpp"
#include "apps/cli/interrupts.hpp"
#include "apps/mpi/ranks.hpp"

namespace halotile {
namespace {

// The root reads the command line first, so that help and mistakes are printed once. The others
// follow only if there is work.
int run_rank(int argc, char** argv) {
  const World world;
  if (!world.is_root() && world.broadcast() == false) return 0;

  bool started = false;
  const auto together = [&](const std::function<int()>& work) {
    started = true;
    if (world.is_root()) world.broadcast(true);
    try {
      const std::vector<Json> ready = world.gather_all(true);
      if (const auto odd = std::ranges::find(ready, Json(false)); odd != ready.end()) {
        throw Error("rank {} could not read the command; all ranks must see the same files",
                    odd - ready.begin());
      }
      return work();
    } catch (const Error&) {
      if (world.is_root()) throw;
      return 0;  // the root has the same error, and its status is the job's
    } catch (const std::exception&) {
      world.abort(std::current_exception());
    }
  };
  const JobRunner run_job = [&](const Job& job) {
    return together([&] { return run_on_ranks(world, job); });
  };
  const TeamRunner run_team = [&](const std::function<int(Team&)>& work) {
    return together([&] { return work(*make_rank_team(world)); });
  };
  const int status = run_command_line(
      argc, argv, {filter_command(run_job), run_command(run_job), scale_command(run_team)});
  if (started) return status;
  if (world.is_root()) {
    world.broadcast(false);
  } else {
    world.gather_all(false);
  }
  return status;
}

}  // namespace
}  // namespace halotile

int main(int argc, char** argv) {
  halotile::catch_interrupts();
  halotile::leave(halotile::run_rank(argc, argv));
}
