#include "apps/mpi/ranks.hpp"

#include <unistd.h>

#include "apps/cli/console.hpp"
#include "apps/mpi/rank_devices.hpp"
#include "apps/mpi/reports.hpp"
#include "apps/mpi/shared_image.hpp"
#include "engine/hash.hpp"
#include "engine/host.hpp"

namespace halotile {
namespace {

constexpr Index queue_of_files = -1;  // the queues of shares have their files' numbers

// No rank starts before all have their list, since outputs may change what a pattern matches.
std::unique_ptr<Batch> agreed_batch(const World& world, const Job& job) {
  std::unique_ptr<Batch> batch;
  const std::vector<Json> lists = world.agree([&] {
    batch = std::make_unique<Batch>(job);
    std::string names;
    for (Index i = 0; i < batch->files().size(); ++i)
      names += batch->files().input(i).text() + '\0';
    return hash_of(std::as_bytes(std::span(names)));
  });
  for (int rank = 1; rank < world.size(); ++rank) {
    if (lists[rank] == lists.front()) continue;
    throw Error("rank {} finds other inputs than rank 0; all ranks must see the same files", rank);
  }
  return batch;
}

bool may_use_fft(const Batch& batch) {
  for (Index i = 0; i < batch.files().size(); ++i) {
    try {
      return batch.may_use_fft(batch.prepare(i));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is reported when its turn comes
    }
  }
  return false;
}

JobReport do_own_part(const Crew& crew) {
  JobHooks hooks{.keep_going = [&](const JobProgress& own) { return crew.desk.keep_going(own); },
                 .file_ended = [&](const FileReport& file) { crew.desk.file_ended(file); },
                 .open_devices = [&](const DeviceOptions&) { return crew.devices; }};
  const Index files = crew.batch.files().size();
  if (files >= crew.hands) {
    if (crew.devices.empty()) return {};
    hooks.next_file = crew.drawing(queue_of_files, files);
    hooks.run_tasks = [&](const Devices& devices, const TaskFeed& feed, RunOptions options) {
      // A rank that opened many files ahead would leave none for the others.
      if (crew.hands > 1) options.tasks_at_once = std::clamp<Index>(files / crew.hands / 4, 1, 16);
      return run_tasks(devices, feed, options);
    };
    return run_batch(crew.batch, hooks);
  }
  if (!crew.world.is_root()) return {.run = follow_shared_images(crew)};
  hooks.run_tasks = [&](const Devices&, const TaskFeed& feed, const RunOptions& options) {
    return lead_shared_images(crew, feed, options);
  };
  JobReport report = run_batch(crew.batch, hooks);
  dismiss_followers(crew.world);
  return report;
}

// The report's files are filled in on the root only.
JobReport run_batch_on_ranks(const World& world, const Batch& batch, const Devices& devices,
                             const JobHooks& hooks) {
  Desk desk(world, hooks);
  Crew crew{world, desk, batch, devices};
  const std::vector<Json> has_devices = world.gather_all(!devices.empty());
  crew.hands = std::ranges::count(has_devices, Json(true));
  crew.place = std::count(has_devices.begin(), has_devices.begin() + world.rank(), Json(true));

  const Clock::time_point begin = Clock::now();
  JobReport report;
  try {
    report = do_own_part(crew);
  } catch (const std::exception&) {
    world.abort(std::current_exception());
  }
  if (report.fatal) desk.stop();
  const Json own_end{{"fatal", world.pack_error(report.fatal)}, {"stopped", report.stopped}};
  for (const Json& end : world.gather_all(own_end)) {
    if (!report.fatal) report.fatal = unpack_error(end["fatal"]);
    report.stopped |= end["stopped"].get<bool>();
  }
  report.run = join_runs(world, report.run, begin);
  report.time = {begin, Clock::now()};
  std::map<std::string, FileReport> ended = desk.take_files();
  for (FileReport& file : report.files) {
    if (auto row = ended.extract(file.output)) file = std::move(row.mapped());
  }
  return report;
}

class RankTeam final : public Team {
 public:
  explicit RankTeam(const World& world) : world_(world) {}

  bool leads() const override { return world_.is_root(); }

  DevicePool open_devices(Options& options, const std::function<bool()>& uses_fft) override {
    share_host(world_, options);
    return open_rank_devices(world_, options, uses_fft);
  }

  std::uint64_t sum(const std::function<std::uint64_t()>& work) override {
    std::uint64_t total = 0;
    for (const Json& part : world_.agree(work)) total += part.get<std::uint64_t>();
    return total;
  }

  RunReport run_together(const std::function<RunReport()>& work) override {
    world_.gather_all(nullptr);
    const Clock::time_point begin = Clock::now();
    RunReport own;
    world_.agree([&] {
      own = work();
      return nullptr;
    });
    return join_runs(world_, own, begin).value_or(own);
  }

  RunReport run_job(const Job& job, const Devices& devices, const KeepGoing& keep_going) override {
    const JobReport report =
        run_batch_on_ranks(world_, *agreed_batch(world_, job), devices, {.keep_going = keep_going});
    RunReport run;
    world_.agree([&] {
      run = leads() ? finished_run(report) : report.run.value_or(run);
      return nullptr;
    });
    return run;
  }

 private:
  const World& world_;
};

}  // namespace

int run_on_ranks(const World& world, Job job) {
  const Clock::time_point begin = Clock::now();
  share_host(world, job.options);
  const std::unique_ptr<Batch> batch = agreed_batch(world, job);
  const DevicePool pool =
      open_rank_devices(world, job.options, [&] { return may_use_fft(*batch); });

  Console console(job.options.quiet || !world.is_root());
  if (!pool.note.empty()) console.note(pool.note);
  if (allowed_cores() == 1 && sysconf(_SC_NPROCESSORS_ONLN) >= 2 * std::ssize(world.neighbours())) {
    console.note("each rank is bound to one core; mpirun --bind-to none or srun -c gives it more");
  }
  JobReport report = run_batch_on_ranks(world, *batch, pool.own, console.hooks());
  if (!world.is_root()) return 0;
  report.time.begin = begin;
  const int status = console.finish(report);
  write_reports(report, job.options);
  return status;
}

std::unique_ptr<Team> make_rank_team(const World& world) {
  return std::make_unique<RankTeam>(world);
}

}  // namespace halotile
