#include "apps/job/verify.hpp"

#include <limits>

#include "apps/cli/commands.hpp"
#include "apps/cli/console.hpp"
#include "apps/job/values.hpp"

namespace halotile {
namespace {

constexpr const char* examples = R"(The steps and options come from the output's record.
Corners, edges, tile seams and random windows are recomputed without OpenCL.
A pixel beyond the stated accuracy gives the status 1.

Example:
  halotile verify scan.tif out.h5)";

struct Request {
  std::string input;
  std::string output;
  VerifyJob job;
  Options options;
};

int verify(const Request& request) {
  VerifyJob job = request.job;
  job.input = parse_image_name(request.input);
  job.output = parse_image_name(request.output).file;
  job.threads = request.options.threads;
  Verification result;
  {
    Console console(request.options.quiet);
    result = verify_output(job, console.keep_going());
    for (const std::string& note : result.notes) console.note(note);
  }
  if (result.stopped) return 1;
  if (!request.options.quiet) {
    const std::string checked =
        result.pixels == result.output_pixels
            ? fmt::format("all {} pixels", result.pixels)
            : fmt::format("{} pixels in {} windows", result.pixels, result.windows);
    fmt::print("{}: ok, {} agree with the float64 reference\n", printable(request.output), checked);
  }
  return 0;
}

}  // namespace

Command verify_command() {
  const auto request = std::make_shared<Request>();
  const auto take_seed = [request](const std::string& text) {
    request->job.seed = parse_integer(text, 0, std::numeric_limits<Index>::max());
  };
  Command command{
      .name = "verify",
      .summary = "Check an output against a float64 reference",
      .footer = examples,
      .arguments = {{"INPUT", "FILE", "The file that was filtered", store(request->input), true},
                    {"OUTPUT", "FILE", "The result", store(request->output), true},
                    {"--all", "", "Check every pixel, not a sample",
                     store(request->job.every_pixel)},
                    {"--seed", "S", "Picks the random windows (default 0)",
                     named("--seed", take_seed)}},
      .run = [request] { return verify(*request); }};
  add_options(command, only({"threads", "quiet"}), request->options);
  return command;
}

}  // namespace halotile
