#include "apps/job/recipe.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "apps/job/version.hpp"
#include "engine/error.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// A flat comes from the same instrument as the input, so it is read with the job's --raw if it has
// no header, and with its --channel if it has channels.
Input open_step_image(const ImageName& name, const Options& job) {
  InputOptions options;
  if (!detect_format(name.file)) options.raw = job.for_input().raw;
  if (!job.channel) return open_input(name, options);
  try {
    Input whole = open_input(name, options);
    const std::vector<Axis>& axes = whole.metadata.axes;
    if (std::ranges::find(axes, "C", &Axis::name) == axes.end()) return whole;
  } catch (const Error&) {
    // Its pixels may have several samples. Any other fault shows again below.
  }
  options.channel = job.channel;
  return open_input(name, options);
}

void add_new(std::vector<InputFile>& files, const std::vector<InputFile>& more) {
  for (const InputFile& file : more) {
    if (std::ranges::find(files, file) == files.end()) files.push_back(file);
  }
}

const Options& checked(const Options& options) {
  check_options(options);
  return options;
}

}  // namespace

Input open_job_input(const std::function<Input(const InputOptions&)>& open,
                     const Options& options) {
  InputOptions reading = options.for_input();
  if (const Interval frames = options.frames.value_or(Interval{});
      frames.end == Options::last_frame) {
    reading.frames.reset();
    const std::vector<Index> outer = open(reading).metadata.outer_shape();
    reading.frames =
        Interval{frames.begin, std::max(outer.empty() ? 1 : outer[0], frames.begin + 1)};
  }
  return open(reading);
}

Input open_job_input(const ImageName& name, const Options& options) {
  return open_job_input([&](const InputOptions& reading) { return open_input(name, reading); },
                        options);
}

Rect region_within(Extent image, const Options& options) {
  const Rect region = options.region.value_or(whole(image));
  if (!whole(image).contains(region)) {
    throw UsageError("--region {},{},{},{} does not lie within the image of {}x{}", region.x.begin,
                     region.y.begin, region.x.size(), region.y.size(), image.width, image.height);
  }
  return region;
}

// Opens each image once, so that the record describes the very file that the chain reads.
class Recipe::StepImages {
 public:
  explicit StepImages(Options options) : options_(std::move(options)) {}

  const Input& open(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    auto found = open_.find(name);
    if (found == open_.end()) {
      found = open_.emplace(name, open_step_image(parse_image_name(name), options_)).first;
    }
    return found->second;
  }

  std::vector<fs::path> files() {
    const std::scoped_lock lock(mutex_);
    std::vector<fs::path> paths;
    for (const auto& [name, image] : open_) {
      for (const InputFile& file : image.files) paths.push_back(file.path);
    }
    return paths;
  }

 private:
  const Options options_;
  std::mutex mutex_;
  std::map<std::string, Input> open_;
};

Recipe::Recipe(const std::vector<StepSpec>& steps, const Options& options)
    : options_(checked(options)),
      result_options_(result_options(options)),
      images_(std::make_shared<StepImages>(options)),
      chain_(steps, {.border = options.border, .output = options.dtype, .memory = options.memory},
             [images = images_](const std::string& name) { return images->open(name).source; }) {
  for (const StepRecord& step : chain_.records()) {
    for (const std::string& key : step.image_keys) {
      const std::string& name = step.spec.parameters.at(key);
      try {
        if (name.starts_with(":/")) {
          images_within_.push_back(name);
        } else {
          add_new(step_files_, images_->open(name).files);
        }
      } catch (const Error& error) {
        throw UsageError("{}: {}: {}", step.spec.name, key, error.what());
      }
    }
  }
}

std::vector<fs::path> Recipe::files_read() const {
  std::vector<fs::path> paths = images_->files();
  for (const StepRecord& step : chain_.records()) {
    for (const std::string& key : step.kernel_keys) {
      paths.push_back(parse_image_name(step.spec.parameters.at(key)).file);
    }
  }
  return paths;
}

ImageOpener Recipe::opener_within(Input& input) const {
  return [this, &input](const std::string& name) {
    const Input image = open_step_image({input.name.file, name.substr(1)}, options_);
    add_new(input.files, image.files);
    return image.source;
  };
}

void Recipe::add_files_within(Input& input) const {
  for (const std::string& name : images_within_) opener_within(input)(name);
}

Record Recipe::record(const OutputName& output, const RecordFolder& folder) const {
  Record record{.version = std::string(program_version()),
                .options = result_options_,
                .dataset = output.dataset,
                .step_files = folder.relative(step_files_)};
  for (const StepRecord& step : chain_.records()) {
    RecordedStep& recorded = record.steps.emplace_back(
        RecordedStep{.spec = step.spec, .weights_hash = step.weights_hash});
    recorded.spec.folder.clear();
    for (const auto* keys : {&step.image_keys, &step.kernel_keys}) {
      for (const std::string& key : *keys) {
        std::string& text = recorded.spec.parameters.at(key);
        const ImageName name = parse_image_name(text);
        if (name.file.empty()) continue;
        text = ImageName{folder.relative(name.file), name.dataset}.text();
      }
    }
  }
  return record;
}

Recipe recipe_of(const Record& record, const RecordFolder& folder) {
  Options options;
  for (const auto& [key, text] : record.options) set_option(options, key, text);
  std::vector<StepSpec> steps;
  for (const RecordedStep& step : record.steps) {
    steps.push_back(step.spec);
    steps.back().folder = folder.absolute("");
  }
  return {steps, options};
}

}  // namespace halotile
