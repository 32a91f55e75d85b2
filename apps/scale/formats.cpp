#include "apps/scale/formats.hpp"

#include "apps/job/json.hpp"
#include "apps/job/version.hpp"

namespace halotile {
namespace {

constexpr int scale_format = 1;

// Each device's part of the pixels.
std::vector<double> shares(const ScaleRun& run) {
  std::vector<double> all;
  all.reserve(run.median.devices.size());
  for (const DeviceReport& device : run.median.devices) {
    all.push_back(static_cast<double>(device.pixels) / run.median.pixels);
  }
  return all;
}

std::string shares_text(const ScaleRun& run) {
  const std::vector<double> all = shares(run);
  if (all.size() > 16) {
    return fmt::format("{:.2f} to {:.2f}", 100 * std::ranges::min(all),
                       100 * std::ranges::max(all));
  }
  std::string text;
  for (const double share : all)
    text += fmt::format("{}{:.0f}", text.empty() ? "" : " ", 100 * share);
  return text;
}

Json run_json(const ScaleRun& run) {
  Json json{{"devices", run.devices},
            {"seconds", run.seconds()},
            {"samples", run.samples},
            {"pixels", run.median.pixels},
            {"speedup", run.speedup},
            {"efficiency", run.efficiency()},
            {"bottleneck", stage_name(run.median.bottleneck)},
            {"shares", shares(run)},
            {"same_bits", run.same_bits}};
  for (const Stage stage : all_stages) {
    json["stages"][std::string(stage_name(stage))] = run.median.busy_seconds[stage];
  }
  return json;
}

}  // namespace

std::string scale_table(const ScaleResult& result) {
  std::string text =
      fmt::format("{} scaling: {}\n", result.weak ? "Weak" : "Strong", result.workload);
  for (auto first = result.devices.begin(); first != result.devices.end();) {
    const auto last =
        std::find_if(first, result.devices.end(), [&](auto& name) { return name != *first; });
    text += fmt::format("  {} x {}\n", last - first, *first);
    first = last;
  }
  constexpr std::string_view columns =
      "{:>7}  {:>8}  {:>7}  {:>8}  {:>8}  {:>10}  {:<10}  {:<6}  {}\n";
  text += '\n' + fmt::format(columns, "devices", "seconds", "spread", "Mpx/s", "speed-up",
                             "efficiency", "bottleneck", "bits", "shares, %");
  for (const ScaleRun& run : result.runs) {
    const double spread = (run.samples.back() - run.samples.front()) / run.seconds();
    text += fmt::format(
        columns, run.devices, fmt::format("{:.4f}", run.seconds()),
        fmt::format("{:.1f}%", 100 * spread), fmt::format("{:.0f}", run.pixels_per_second() / 1e6),
        fmt::format("{:.2f}", run.speedup), fmt::format("{:.2f}", run.efficiency()),
        stage_name(run.median.bottleneck), run.same_bits ? "same" : "DIFFER", shares_text(run));
  }
  text += fmt::format("\nOne device takes {:.0f} Mpx/s. From file to file, uncompressed:\n",
                      result.device_rate / 1e6);
  for (const Limit& limit : result.limits) {
    text += fmt::format("  {:<30} {:>7.2f} GB/s  at {:>2} bytes a pixel feeds {:.3g} devices\n",
                        limit.name, limit.bytes_per_second / 1e9, limit.bytes_per_pixel,
                        result.devices_fed(limit));
  }
  return text;
}

std::string scale_json(const ScaleResult& result) {
  Json json{{"format", scale_format},
            {"version", program_version()},
            {"mode", result.weak ? "weak" : "strong"},
            {"workload", result.workload},
            {"devices", result.devices},
            {"device_pixels_per_second", result.device_rate},
            {"notes", result.notes}};
  for (const ScaleRun& run : result.runs) json["runs"].push_back(run_json(run));
  for (const Limit& limit : result.limits) {
    json["limits"].push_back({{"name", limit.name},
                              {"bytes_per_second", limit.bytes_per_second},
                              {"bytes_per_pixel", limit.bytes_per_pixel},
                              {"devices_fed", result.devices_fed(limit)}});
  }
  return json_text(json, 2) + '\n';
}

std::string scale_csv(const ScaleResult& result) {
  std::string text =
      "devices,seconds,min_seconds,max_seconds,pixels,speedup,efficiency,bottleneck,same_bits,"
      "shares_percent\n";
  for (const ScaleRun& run : result.runs) {
    text += fmt::format("{},{},{},{},{},{},{},{},{},{}\n", run.devices, run.seconds(),
                        run.samples.front(), run.samples.back(), run.median.pixels, run.speedup,
                        run.efficiency(), stage_name(run.median.bottleneck), run.same_bits,
                        shares_text(run));
  }
  return text;
}

}  // namespace halotile
