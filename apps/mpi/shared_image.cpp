#include "apps/mpi/shared_image.hpp"

#include "apps/job/device_kinds.hpp"
#include "apps/mpi/reports.hpp"
#include "apps/mpi/shared_file.hpp"
#include "engine/host.hpp"
#include "engine/plan.hpp"

namespace halotile {
namespace {

// Enough shares for unlike ranks to end together, and no more: each reads its own halo.
constexpr Index shares_per_rank = 16;

// Runs of whole bands or of whole frames, along the lines of the tiles.
Json cut_into_shares(const Crew& crew, const Task& task, const RunOptions& options) {
  std::vector<DeviceLimits> limits;
  for (const auto& device : crew.devices) limits.push_back(device->limits());
  const TilePlan plan =
      plan_tiles(task, limits, options.tile, options.memory.value_or(default_memory_budget()));
  const std::vector<Box>& parts = dynamic_cast<const Output&>(*task.sink).remaining();
  Index pixels = 0;
  for (const Box& part : parts) pixels += part.volume();
  const Index wanted = ceil_div(pixels, crew.hands * shares_per_rank);

  const Extent offset = plan.grid_offset;
  const Extent image = task.region.extent();
  Shape cell{image.width + offset.width, plan.tile.height, plan.tile.frames};
  if (const Index runs = wanted / (image.area() * cell.frames); runs > 0) {
    cell = {cell.width, image.height + offset.height, runs * cell.frames};
  } else {
    cell.height *= std::max<Index>(wanted / cell.volume(), 1);
  }
  Json shares = Json::array();
  for (const Box& part : parts) {
    const Grid grid(shift(part, offset.width, offset.height), cell);
    for (Index i = 0; i < grid.size(); ++i) {
      shares.push_back(pack_box(shift(grid.piece(i), -offset.width, -offset.height)));
    }
  }
  return shares;
}

// One rank's work on the images of a job.
class Hand {
 public:
  Hand(const Crew& crew, RunOptions options) : crew_(crew), options_(std::move(options)) {}

  const std::optional<RunReport>& report() const { return report_; }

  // Computes shares until there are none left, and notes them in this rank's journal.
  void compute(const Task& whole, OutputWriter& writer, const Json& shares, Json& outcome) {
    const auto draw = crew_.drawing(whole.id, std::ssize(shares));
    const TaskFeed feed = [&]() -> std::optional<Task> {
      const std::optional<Index> number = draw();
      if (!number) return std::nullopt;
      return Task{
          whole.source, whole.filter, whole.sink, whole.region, {{unpack_box(shares[*number])}}};
    };
    RunOptions options = options_;
    options.tasks_at_once = 1;
    options.keep_going = [&](Index pixels) {
      return options_.keep_going((report_ ? report_->pixels : 0) + pixels);
    };
    const RunReport run = run_tasks(crew_.devices, feed, options);
    append_run(report_, run);
    outcome["pixels"] = run.pixels;
    outcome["nodata"] = run.nodata_pixels;
    if (!run.stopped) writer.checkpoint();
  }

  // Does `work` for the file, and waits until every rank has done its own.
  std::vector<Json> finish_together(Index file, const std::function<void(Json& outcome)>& work) {
    Json outcome{{"pixels", 0}, {"nodata", 0}, {"error", nullptr}};
    try {
      work(outcome);
    } catch (const std::exception&) {
      outcome["error"] = crew_.world.pack_error(std::current_exception());
      crew_.desk.close(file);
    }
    return crew_.world.gather_all(outcome);
  }

 private:
  const Crew& crew_;
  const RunOptions options_;
  std::optional<RunReport> report_;
};

TaskResult lead_image(const Crew& crew, Hand& hand, const Task& task, const RunOptions& options) {
  auto& output = dynamic_cast<Output&>(*task.sink);
  const Options& job = crew.batch.options();
  Json order{{"file", task.id}};
  try {
    order["shares"] = cut_into_shares(crew, task, options);
    order["ticket"] = output.share();
    write_through_mpi(output, {.name = crew.batch.files().output(task.id),
                               .compression = job.compress,
                               .sync = !job.no_sync});
  } catch (const std::exception&) {
    return {.error = std::current_exception()};
  }
  crew.world.broadcast(order);
  const std::vector<Json> outcomes = hand.finish_together(
      task.id, [&](Json& outcome) { hand.compute(task, output, order["shares"], outcome); });

  TaskResult result;
  for (const Json& outcome : outcomes) {
    result.pixels += outcome["pixels"].get<Index>();
    result.nodata_pixels += outcome["nodata"].get<Index>();
    if (!result.error) result.error = unpack_error(outcome["error"]);
  }
  Index wanted = 0;
  for (const Box& part : output.remaining()) wanted += part.volume();
  result.complete = !result.error && result.pixels == wanted;
  // A fault of one rank, such as a missing mount, must not cost the work of earlier runs.
  if (result.error && outcomes.front()["error"].is_null() && output.resumed()) output.suspend();
  return result;
}

void follow_image(const Crew& crew, Hand& hand, const Json& order, Json& outcome) {
  if (crew.devices.empty()) return;
  PreparedFile file = crew.batch.prepare(order["file"]);
  if (file.bound.uses_fft()) file.output.resume_key = kind_for_fft(crew.devices).model;
  const auto writer =
      join_output(file.output, order["ticket"].get<std::string>(), crew.world.rank());
  write_through_mpi(*writer, file.output);
  Task task = file.task(writer, {});
  task.id = order["file"];
  hand.compute(task, *writer, order["shares"], outcome);
  crew.batch.check_unchanged(file);
  if (!file.input.notes) return;
  crew.desk.add_notes(file.output.name.path, file.input.notes());
}

}  // namespace

RunReport lead_shared_images(const Crew& crew, const TaskFeed& feed, const RunOptions& options) {
  Hand hand(crew, options);
  while (const std::optional<Task> task = feed())
    task->done(lead_image(crew, hand, *task, options));
  return hand.report().value_or(RunReport{});
}

void dismiss_followers(const World& world) { world.broadcast(nullptr); }

std::optional<RunReport> follow_shared_images(const Crew& crew) {
  RunOptions options = crew.batch.options().for_run();
  options.keep_going = [&](Index pixels) { return crew.desk.keep_going({.pixels = pixels}); };
  Hand hand(crew, options);
  for (Json order; !(order = crew.world.broadcast()).is_null();) {
    hand.finish_together(order["file"],
                         [&](Json& outcome) { follow_image(crew, hand, order, outcome); });
  }
  return hand.report();
}

}  // namespace halotile
