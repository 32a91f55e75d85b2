// Times a device without files. Each line of standard input is a case, such as
//
//   {"input": "scan.tif", "steps": ["gaussian:sigma=2"], "options": {"border": "wrap"}}
//
// and is answered by a line of JSON with its median seconds.

#include <iostream>

#include "apps/job/json.hpp"
#include "apps/job/recipe.hpp"
#include "apps/scale/sinks.hpp"
#include "engine/staging.hpp"

namespace halotile {
namespace {

constexpr int repeats = 7;

template <typename Measure>
double median_of(const Measure& measure) {
  std::array<double, repeats> samples{};
  for (double& sample : samples) sample = measure();
  std::ranges::sort(samples);
  return samples[repeats / 2];
}

// Once it is told to rest, staging memory keeps the pixels of earlier tiles.
class RestingSource final : public Source {
 public:
  explicit RestingSource(Source& source) : source_(source) {}

  const SourceLayout& layout() const override { return source_.layout(); }
  void read(const PixelView& pixels) override {
    if (!resting) source_.read(pixels);
  }

  bool resting = false;

 private:
  Source& source_;
};

void check_windows(const Recipe& recipe, Source& source, const PixelView& result) {
  const Box& box = result.box;
  for (const Index tenth : {0, 3, 7, 10}) {
    const Index x = box.x.begin + box.x.size() * tenth / 10;
    const Index y = box.y.begin + box.y.size() * tenth / 10;
    const Box window =
        intersect(box, {{x - 8, x + 8}, {y - 2, y + 2}, {box.frames.end - 1, box.frames.end}});
    if (const auto wrong = recipe.chain().compare(source, {}, result.crop(window))) {
      throw Error("pixel {},{} is {} instead of {}", wrong->x, wrong->y, wrong->found,
                  wrong->expected);
    }
  }
}

// The whole image as one tile, by the device's own clock.
Json time_resident(Device& device, const Recipe& recipe, Source& source, const Filter& filter) {
  const std::shared_ptr<Slot> slot = device.lend_slot();
  const Shape shape = source.layout().shape;
  const Task task{.source = {std::shared_ptr<Source>(), &source},
                  .filter = {std::shared_ptr<Filter>(), &filter}};
  const Box box = on_frames(region_within(shape.extent(), recipe.options()), {0, shape.frames});
  StagedTile tile = stage_tile(task, box, *slot);
  read_inputs(task, tile);
  slot->process(tile);
  check_windows(recipe, source, tile.output);
  const auto seconds_of = [&](Stage stage) {
    return median_of([&] { return slot->process(tile).stages[stage].seconds(); });
  };
  return {{"resident", seconds_of(Stage::compute)}, {"download", seconds_of(Stage::download)}};
}

// All tiles from pinned memory back to pinned memory.
double time_streamed(const Devices& devices, const Options& options, Source& source,
                     const std::shared_ptr<const Filter>& filter) {
  const auto resting = std::make_shared<RestingSource>(source);
  const Task task{resting, filter, std::make_shared<NullSink>(),
                  region_within(source.layout().shape.extent(), options)};
  const auto run = [&] { return run_task(devices, task, options.for_run()).time.seconds(); };
  median_of(run);
  resting->resting = true;
  return median_of(run);
}

Json time_case(const Json& request, std::map<std::pair<std::string, Upload>, Devices>& open) {
  Options options;
  const Json given = request.value("options", Json::object());
  for (const auto& [key, value] : given.items()) set_option(options, key, value.get<std::string>());
  std::vector<StepSpec> steps;
  for (const Json& step : request.at("steps")) steps.push_back(parse_step(step.get<std::string>()));
  const Recipe recipe(steps, options);
  const Input input =
      open_job_input(parse_image_name(request.at("input").get<std::string>()), options);
  const std::shared_ptr<const Filter> filter = recipe.chain().bind(input.source->layout()).filter;
  Devices& devices = open[{options.devices, options.upload}];
  if (devices.empty()) devices = open_devices(options.for_devices());

  Json answer{{"device", devices.front()->limits().name}};
  if (request.value("streamed", false))
    answer["streamed"] = time_streamed(devices, options, *input.source, filter);
  answer.update(time_resident(*devices.front(), recipe, *input.source, *filter));
  return answer;
}

}  // namespace
}  // namespace halotile

int main() {
  using namespace halotile;
  std::map<std::pair<std::string, Upload>, Devices> open;
  for (std::string line; std::getline(std::cin, line);) {
    Json answer;
    try {
      answer = time_case(Json::parse(line), open);
    } catch (const std::exception& error) {
      answer = {{"error", error.what()}};
    }
    std::cout << json_text(answer) << std::endl;
  }
}
