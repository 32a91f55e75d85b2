#include "apps/scale/team.hpp"

#include "apps/job/device_kinds.hpp"
#include "engine/device.hpp"

namespace halotile {
namespace {

class SoloTeam final : public Team {
 public:
  bool leads() const override { return true; }

  DevicePool open_devices(Options& options, const std::function<bool()>& uses_fft) override {
    DevicePool pool{.own = halotile::open_devices(options.for_devices())};
    if (const DeviceKind kind = kind_for_fft(pool.own); !kind.note.empty() && uses_fft()) {
      pool = {.own = kind.devices, .note = kind.note};
    }
    for (const auto& device : pool.own) pool.names.push_back(device->limits().name);
    return pool;
  }

  std::uint64_t sum(const std::function<std::uint64_t()>& work) override { return work(); }

  RunReport run_together(const std::function<RunReport()>& work) override { return work(); }

  RunReport run_job(const Job& job, const Devices& devices, const KeepGoing& keep_going) override {
    return finished_run(run_batch(
        Batch(job),
        {.keep_going = keep_going, .open_devices = [&](const DeviceOptions&) { return devices; }}));
  }
};

}  // namespace

std::unique_ptr<Team> make_solo_team() { return std::make_unique<SoloTeam>(); }

RunReport finished_run(const JobReport& report) {
  if (const std::exception_ptr failure = report.failure()) std::rethrow_exception(failure);
  if (report.stopped || !report.run) throw Error("stopped");
  RunReport run = *report.run;
  run.time = report.time;
  return run;
}

}  // namespace halotile
