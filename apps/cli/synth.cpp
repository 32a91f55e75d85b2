#include "apps/job/synth.hpp"

#include <limits>

#include "apps/cli/commands.hpp"
#include "apps/cli/console.hpp"
#include "apps/job/values.hpp"

namespace halotile {
namespace {

constexpr const char* examples = R"(Examples:
  halotile synth scan.tif --size 9216x7824
  halotile synth stack.h5 --size 512x512 --frames 100 --seed 7

The same size and seed give the same pixels on every machine.)";

int synthesize(const SynthJob& job) {
  Console console(job.options.quiet);
  const Outcome outcome = write_test_scan(job, console.keep_going());
  const auto [width, height, frames] = job.shape;
  console.say(fmt::format("{} {}: {}x{} uint16{}", job.output, outcome_name(outcome), width, height,
                          frames > 1 ? fmt::format(", {} frames", frames) : ""));
  return outcome == Outcome::unfinished ? 1 : 0;
}

}  // namespace

Command synth_command() {
  const auto job = std::make_shared<SynthJob>();
  const auto take_size = [job](const std::string& text) {
    const Extent size = parse_extent(text);
    job->shape = {size.width, size.height, job->shape.frames};
  };
  const auto take_frames = [job](const std::string& text) {
    job->shape.frames = parse_integer(text, 1);
  };
  const auto take_seed = [job](const std::string& text) {
    job->seed = parse_integer(text, 0, std::numeric_limits<Index>::max());
  };
  Command command{
      .name = "synth",
      .summary = "Write a 16-bit test scan",
      .footer = examples,
      .arguments = {{"OUTPUT", "FILE", ".tif, .h5 or .nxs", store(job->output), true},
                    {"--size", "WxH", "The size of a frame", named("--size", take_size), true},
                    {"--frames", "N", "The number of frames (default 1)",
                     named("--frames", take_frames)},
                    {"--seed", "S", "Picks the specimen and the noise (default 0)",
                     named("--seed", take_seed)}},
      .run = [job] { return synthesize(*job); }};
  add_options(command, only({"compress", "threads", "update", "overwrite", "no-sync", "quiet"}),
              job->options);
  return command;
}

}  // namespace halotile
