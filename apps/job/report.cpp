#include "apps/job/report.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <numeric>
#include <set>

#include "apps/job/json.hpp"
#include "apps/job/version.hpp"
#include "io/output.hpp"

namespace halotile {
namespace {

constexpr int report_format = 1;

Index sum_of(const std::vector<FileReport>& files, Index FileReport::*member) {
  return std::accumulate(files.begin(), files.end(), Index{0},
                         [&](Index sum, const FileReport& file) { return sum + file.*member; });
}

Json file_row(const FileReport& file) {
  return {{"input", file.input},
          {"output", file.output},
          {"status", outcome_name(file.outcome)},
          {"error", file.error ? Json(error_message(file.error)) : Json()},
          {"pixels", file.pixels},
          {"resumed_pixels", file.resumed_pixels},
          {"nodata_pixels", file.nodata_pixels},
          {"seconds", file.seconds},
          {"notes", file.notes}};
}

Json track_name(std::string_view kind, int device, int slot, const std::string& name) {
  return {{"ph", "M"}, {"name", kind}, {"pid", device}, {"tid", slot}, {"args", {{"name", name}}}};
}

}  // namespace

std::string_view outcome_name(Outcome outcome) {
  constexpr std::array names{"unfinished", "done", "skipped", "failed"};
  return names.at(static_cast<std::size_t>(outcome));
}

Index JobReport::count(Outcome outcome) const {
  return std::ranges::count(files, outcome, &FileReport::outcome);
}

Index JobReport::pixels() const { return sum_of(files, &FileReport::pixels); }

Index JobReport::nodata_pixels() const { return sum_of(files, &FileReport::nodata_pixels); }

std::exception_ptr JobReport::failure() const {
  if (fatal) return fatal;
  const auto first = std::ranges::find(files, Outcome::failed, &FileReport::outcome);
  if (first == files.end()) return nullptr;
  if (files.size() == 1) return first->error;
  return std::make_exception_ptr(Error("{} of {} inputs failed. The first: {}",
                                       count(Outcome::failed), files.size(),
                                       error_message(first->error)));
}

std::string error_message(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    return "out of memory; a lower --memory may help";
  } catch (const std::exception& exception) {
    return exception.what();
  }
}

bool ends_a_job(const std::exception_ptr& error) {
  return error_is<DiskFullError>(error) || error_is<DeviceError>(error);
}

std::string report_json(const JobReport& report) {
  const RunReport nothing_ran;
  const RunReport& run = report.run ? *report.run : nothing_ran;
  Json json{{"format", report_format},
            {"version", program_version()},
            {"seconds", report.time.seconds()},
            {"stream_seconds", run.time.seconds()},
            {"pixels", report.pixels()},
            {"nodata_pixels", report.nodata_pixels()},
            {"bottleneck", report.run ? stage_name(run.bottleneck) : "none"},
            {"stopped", report.stopped},
            {"error", report.fatal ? Json(error_message(report.fatal)) : Json()}};
  for (const Stage stage : all_stages) {
    json["stages"][std::string(stage_name(stage))] = run.busy_seconds[stage];
  }
  json["devices"] = Json::array();
  for (const DeviceReport& device : run.devices) {
    json["devices"].push_back({{"name", device.name},
                               {"upload", device.upload},
                               {"tiles", device.tiles},
                               {"pixels", device.pixels},
                               {"busy_seconds", device.busy_seconds}});
  }
  // The rows become text one by one, a line each, as there may be very many.
  std::string text = json_text(json, 2);
  text.replace(text.rfind('\n'), std::string::npos, ",\n  \"files\": [");
  for (const FileReport& file : report.files) {
    text += (text.ends_with('[') ? "\n    " : ",\n    ") + json_text(file_row(file));
  }
  return text += "\n  ]\n}\n";
}

// Each device is a process and each of its slots a thread, so the stages of one tile lie in a row
// and tiles that overlap lie above each other.
std::string trace_json(const RunReport& run) {
  std::string events;
  const auto add = [&](const Json& event) {
    events += (events.empty() ? "\n" : ",\n") + json_text(event);
  };
  std::set<std::pair<int, int>> slots;
  for (const TileTrace& tile : run.trace) {
    // Perfetto keeps the number 0 for the idle process.
    const int process = tile.device + 1;
    const int thread = process * 1000 + tile.slot;
    if (slots.emplace(tile.device, tile.slot).second) {
      add(track_name("process_name", process, thread, run.devices.at(tile.device).name));
      add(track_name("thread_name", process, thread, fmt::format("slot {}", tile.slot)));
    }
    const Box& box = tile.box;
    const Json where{{"region", fmt::format("{},{},{},{}", box.x.begin, box.y.begin, box.x.size(),
                                            box.y.size())},
                     {"frames", fmt::format("{}:{}", box.frames.begin, box.frames.end)}};
    for (const Stage stage : all_stages) {
      const TimeSpan& span = tile.stages[stage];
      if (span.end <= span.begin) continue;
      add({{"ph", "X"},
           {"name", stage_name(stage)},
           {"pid", process},
           {"tid", thread},
           {"ts", 1e6 * seconds_between(run.time.begin, span.begin)},
           {"dur", 1e6 * span.seconds()},
           {"args", where}});
    }
  }
  return R"({"displayTimeUnit":"ms","traceEvents":[)" + events + "\n]}\n";
}

void write_text_file(const std::filesystem::path& path, std::string_view text) {
  std::error_code reported_by_open;
  std::filesystem::create_directories(path.parent_path(), reported_by_open);
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) {
    throw Error("{}: cannot write: {}", path.string(), std::generic_category().message(errno));
  }
}

}  // namespace halotile
