#include "apps/scale/scale.hpp"

#include <set>

#include "apps/scale/workload.hpp"
#include "engine/device.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// Beyond this many devices, only powers of two and all of them are measured.
constexpr Index every_count_up_to = 8;

std::set<Index> device_counts(const std::vector<Index>& wanted, Index devices) {
  std::set<Index> counts(wanted.begin(), wanted.end());
  counts.insert(1);
  if (*counts.rbegin() > devices) {
    throw Error("--counts {}: --devices gives only {}", *counts.rbegin(), devices);
  }
  if (!wanted.empty()) return counts;
  for (Index n = 1; n < devices; n = devices <= every_count_up_to ? n + 1 : 2 * n) counts.insert(n);
  counts.insert(devices);
  return counts;
}

double unhindered_rate(const RunReport& run) {
  const PerStage<double>& busy = run.busy_seconds;
  return run.pixels / std::max({busy[Stage::upload], busy[Stage::compute], busy[Stage::download]});
}

std::vector<ScaleRun> measure_runs(Workload& workload, const std::set<Index>& counts,
                                   Index repeats) {
  std::vector<ScaleRun> runs;
  std::optional<std::uint64_t> first_digest;
  for (const Index count : counts) {
    // This also builds the programs and fills the caches.
    const std::uint64_t digest = workload.digest(count);
    if (!first_digest) first_digest = digest;
    runs.push_back({.devices = count, .same_bits = digest == first_digest});
  }
  workload.run(*counts.rbegin());

  // The counts take turns, so that a machine whose speed drifts favours none.
  std::vector<std::vector<RunReport>> reports(runs.size());
  for (Index round = 0; round < repeats; ++round) {
    for (std::size_t i = 0; i < runs.size(); ++i)
      reports[i].push_back(workload.run(runs[i].devices));
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    std::ranges::sort(reports[i], {},
                      [](const RunReport& report) { return report.time.seconds(); });
    for (const RunReport& report : reports[i]) runs[i].samples.push_back(report.time.seconds());
    runs[i].median = reports[i][repeats / 2];
    runs[i].speedup = runs[i].pixels_per_second() / runs.front().pixels_per_second();
  }
  return runs;
}

}  // namespace

ScaleResult measure_scaling(ScaleRequest request, Team& team,
                            const std::function<bool()>& keep_going) {
  std::unique_ptr<Workload> workload;
  team.sum([&] {
    workload = make_workload(request, team, keep_going);
    for (const fs::path& path : request.result_files) workload->check_report(path);
    return 0;
  });
  const DevicePool pool =
      team.open_devices(request.job.options, [&] { return workload->uses_fft(); });
  const std::set<Index> counts = device_counts(request.counts, pool.size());
  workload->start(pool, *counts.rbegin());

  ScaleResult result{.workload = workload->description(),
                     .weak = request.weak,
                     .devices = pool.names,
                     .runs = measure_runs(*workload, counts, request.repeats)};
  result.device_rate = unhindered_rate(result.runs.front().median);
  if (!pool.note.empty()) result.notes.push_back(pool.note);
  team.sum([&] {
    if (!team.leads()) return 0;
    if (pool.size() == 1 && pool.own.front()->limits().is_host) {
      result.notes.emplace_back("there is one device; --devices cpu/2 splits the CPU in two");
    }
    const Index input_bytes = workload->input_bytes_per_pixel();
    result.limits = measure_bus(pool.own, input_bytes);
    result.limits.push_back(measure_memory(request.job.options.threads, input_bytes));
    try {
      for (Limit& limit : measure_storage(workload->storage_folder(), input_bytes)) {
        result.limits.push_back(std::move(limit));
      }
    } catch (const Error& error) {
      result.notes.push_back(fmt::format("storage was not measured: {}", error.what()));
    }
    return 0;
  });
  return result;
}

}  // namespace halotile
