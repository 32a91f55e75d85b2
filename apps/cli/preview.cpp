#include "apps/preview/preview.hpp"

#include "apps/cli/commands.hpp"
#include "apps/cli/console.hpp"
#include "apps/job/values.hpp"

namespace halotile {
namespace {

constexpr const char* examples = R"(Examples:
  halotile preview out.h5 -o out.png
  halotile preview stack.tif -o frame.png --frames 40:41 --region 0,0,2000,2000
  halotile preview scan.tif -o try.png -f gaussian:sigma=1.5

With -f, it shows the middle of the image, or the region, before and after the steps.)";

int preview(const PreviewJob& job) {
  std::vector<std::string> lines;
  {
    Console console(job.options.quiet);
    lines = write_preview(job, console.keep_going());
  }
  for (const std::string& line : lines) {
    if (!job.options.quiet) fmt::print("{}\n", printable(line));
  }
  return 0;
}

}  // namespace

Command preview_command() {
  const auto job = std::make_shared<PreviewJob>();
  Command command{
      .name = "preview",
      .summary = "Draw a file as a PNG, or a window of it before and after steps",
      .footer = examples,
      .arguments = {{"FILE", "FILE", "An image, or file.h5:/dataset", store(job->input), true},
                    {"-o,--output", "FILE.png", "The picture",
                     [job](const std::string& name) { job->output = name; }, true},
                    steps_argument(job->steps,
                                   "A step to try; 'halotile filter --help' lists them"),
                    {"--size", "PIXELS", "The picture's longest side, at most [1200]",
                     named("--size",
                           [job](const std::string& text) {
                             job->longest_side = parse_integer(text, 16, 16384);
                           })}},
      .run = [job] { return preview(*job); }};
  add_options(
      command,
      only({"border", "cval", "region", "frames", "channel", "series", "nodata", "raw", "raw-dtype",
            "raw-offset", "raw-endian", "devices", "memory", "threads", "overwrite", "quiet"}),
      job->options);
  return command;
}

}  // namespace halotile
