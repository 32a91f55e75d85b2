#include "apps/scale/workload.hpp"

#include <cmath>

#include "apps/job/parallel.hpp"
#include "apps/job/test_scan.hpp"
#include "apps/scale/repeated_source.hpp"
#include "apps/scale/scratch.hpp"
#include "apps/scale/sinks.hpp"
#include "engine/host.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// What both workloads do without an output file: each process computes its devices' share of
// every image.
class SharedWorkload : public Workload {
 public:
  SharedWorkload(const ScaleRequest& request, Team& team, const std::function<bool()>& keep_going)
      : request_(request), team_(team), keep_going_(keep_going) {}

 protected:
  using TaskMaker = std::function<Task(Index number)>;

  RunReport stream(Index devices, Index images, const TaskMaker& make_task) const {
    const Interval own = pool_->own_numbers(devices);
    if (own.empty()) return {};
    std::atomic<Index> next = 0;
    const TaskFeed feed = [&]() -> std::optional<Task> {
      const Index number = next++;
      if (number >= images) return std::nullopt;
      Task task = make_task(number);
      Box part = on_frames(whole(task.region.extent()), {0, task.source->layout().shape.frames});
      Interval& cut = part.frames.size() % devices == 0 ? part.frames : part.y;
      cut = {cut.end * own.begin / devices, cut.end * own.end / devices};
      task.parts = {part};
      return task;
    };
    RunOptions options = request_.job.options.for_run();
    options.keep_going = [&](Index) { return keep_going_(); };
    RunReport report = run_tasks(pool_->own_among(devices), feed, options);
    if (!keep_going_()) throw Error("stopped");
    return report;
  }

  std::uint64_t digest_of(Index devices, Index images, const TaskMaker& make_task) const {
    return team_.sum([&] {
      std::atomic<std::uint64_t> sum = 0;
      stream(devices, images, [&](Index number) {
        Task task = make_task(number);
        task.sink = std::make_shared<DigestSink>(number, sum);
        return task;
      });
      return sum.load();
    });
  }

  const ScaleRequest& request_;
  Team& team_;
  const std::function<bool()>& keep_going_;
  const DevicePool* pool_ = nullptr;
};

// A test scan in memory, filtered into nothing.
class ScanWorkload final : public SharedWorkload {
 public:
  using SharedWorkload::SharedWorkload;

  void check_report(const fs::path& path) const override {
    ProtectedFiles(recipe_.files_read()).check_report(path);
  }
  bool uses_fft() const override { return bound_.uses_fft(); }
  Index input_bytes_per_pixel() const override { return 2; }
  fs::path storage_folder() const override {
    return request_.scratch.empty() ? "." : request_.scratch;
  }

  void start(const DevicePool& pool, Index most_devices) override {
    pool_ = &pool;
    most_devices_ = most_devices;
    scans_ = request_.scans.value_or(1);
    if (request_.scans) return;
    // Long enough that the start and the last tiles count for little, on the most devices too.
    const double steady_seconds = 0.25 * static_cast<double>(request_.weak ? 1 : most_devices);
    run(1);  // builds the programs
    while (true) {
      const double seconds = run(1).time.seconds();
      if (seconds > 0.8 * steady_seconds) break;
      scans_ = static_cast<Index>(std::ceil(scans_ * steady_seconds / seconds));
    }
  }

  RunReport run(Index devices) override {
    Task all = task(request_.weak ? scans_ * devices : scans_);
    return team_.run_together([&] { return stream(devices, 1, [&](Index) { return all; }); });
  }

  std::uint64_t digest(Index devices) override {
    return digest_of(devices, 1, [&](Index) { return task(std::min(scans_, most_devices_)); });
  }

  std::string description() const override {
    std::string steps;
    for (const StepSpec& step : request_.job.steps)
      steps += (steps.empty() ? "" : ", ") + step.name;
    return fmt::format("{} on {} x {}x{} from memory{}", steps, scans_, request_.size.width,
                       request_.size.height, request_.weak ? ", for each device" : "");
  }

 private:
  static PixelBuffer fill_scan(Extent size, std::optional<int> threads) {
    if (size.area() > allowed_memory() / 4) {
      throw Error(
          "--size {}x{} takes over half of the {} of memory; --scans repeats a smaller scan",
          size.width, size.height, format_memory(allowed_memory()));
    }
    const Shape shape{size.width, size.height, 1};
    PixelBuffer pixels(PixelType::uint16, whole(shape));
    TestScan scan(shape, 0);
    const Grid bands(whole(shape), {size.width, 64, 1});
    for_each_in_parallel({0, bands.size()}, threads,
                         [&](Index i) { scan.read(pixels.view().crop(bands.piece(i))); });
    return pixels;
  }

  Task task(Index scans) const {
    return {std::make_shared<RepeatedSource>(scan_.view(), scans), bound_.filter,
            std::make_shared<NullSink>(), whole(request_.size)};
  }

  const Recipe recipe_{request_.job.steps, request_.job.options};
  const PixelBuffer scan_ = fill_scan(request_.size, request_.job.options.threads);
  const BoundChain bound_ = recipe_.chain().bind(RepeatedSource(scan_.view(), 1).layout());
  Index scans_ = 1;
  Index most_devices_ = 1;
};

// A job's own inputs, filtered into scratch outputs.
class FileWorkload final : public SharedWorkload {
 public:
  using SharedWorkload::SharedWorkload;

  void check_report(const fs::path& path) const override { batch_.check_report(path); }
  bool uses_fft() const override { return batch_.may_use_fft(first_); }
  Index input_bytes_per_pixel() const override {
    return bytes_per_pixel(first_.input.source->layout().type);
  }
  fs::path storage_folder() const override {
    if (!request_.scratch.empty()) return request_.scratch;
    fs::path folder = fs::absolute(first_.output.name.path).parent_path();
    while (!fs::is_directory(folder)) folder = folder.parent_path();
    return folder;
  }

  void start(const DevicePool& pool, Index most_devices) override {
    pool_ = &pool;
    most_devices_ = most_devices;
    const std::uint64_t id = team_.sum([&] {
      if (grows_by_rows()) {
        common_ = first_.region;
        for (Index i = 1; i < files(); ++i) common_ = intersect(common_, batch_.prepare(i).region);
        if (common_.y.size() < most_devices) {
          throw Error("--weak needs a file or a row for each of {} devices", most_devices);
        }
      }
      return team_.leads() ? scratch_.emplace(storage_folder()).id() : 0;
    });
    folder_ = ScratchFolder::path_of(storage_folder(), id);
  }

  RunReport run(Index devices) override {
    team_.sum([&] {
      if (scratch_) scratch_->clear();
      if (!keep_going_()) throw Error("stopped");
      return 0;
    });
    return team_.run_job(job_for(devices), pool_->own_among(devices),
                         [&](const JobProgress&) { return keep_going_(); });
  }

  std::uint64_t digest(Index devices) override {
    return digest_of(devices, files(),
                     [&](Index i) { return batch_.prepare(i).task(nullptr, {}); });
  }

  std::string description() const override {
    const std::string name = request_.job.file.filename();
    if (!request_.weak) return fmt::format("{}, {} file(s)", name, files());
    return grows_by_rows()
               ? fmt::format("{}, {} rows of {} file(s) for each device", name,
                             common_.y.size() / most_devices_, files())
               : fmt::format("{}, {} file(s) for each device", name, files() / most_devices_);
  }

 private:
  Index files() const { return batch_.files().size(); }
  bool grows_by_rows() const { return request_.weak && files() < most_devices_; }

  Job job_for(Index devices) const {
    Job job{.steps = request_.job.steps, .options = request_.job.options};
    job.options.report.clear();
    job.options.trace.clear();
    Index count = files();
    if (grows_by_rows()) {
      const Index rows = common_.y.size() / most_devices_ * devices;
      job.options.region = Rect{common_.x, {common_.y.begin, common_.y.begin + rows}};
    } else if (request_.weak) {
      count = count / most_devices_ * devices;
    }
    for (Index i = 0; i < count; ++i) job.inputs.push_back(batch_.files().input(i).text());
    const OutputName& real = first_.output.name;
    job.output = ImageName{(folder_ / "{stem}") += real.path.extension(), real.dataset}.text();
    return job;
  }

  const Batch batch_{request_.job};
  const PreparedFile first_ = batch_.prepare(0);
  Index most_devices_ = 1;
  Rect common_;                           // what the regions of all files have in common
  std::optional<ScratchFolder> scratch_;  // in the leading process
  fs::path folder_;
};

}  // namespace

std::unique_ptr<Workload> make_workload(const ScaleRequest& request, Team& team,
                                        const std::function<bool()>& keep_going) {
  if (request.job.inputs.empty()) return std::make_unique<ScanWorkload>(request, team, keep_going);
  return std::make_unique<FileWorkload>(request, team, keep_going);
}

}  // namespace halotile
