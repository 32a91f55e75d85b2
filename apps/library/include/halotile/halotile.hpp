// halotile filters images that are too large for memory on OpenCL devices.
//
// All functions may be called from several threads at once. Devices and their programs are set up
// on first use and kept. Failures are thrown as `Failure`.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace halotile {

class Failure : public std::runtime_error {
 public:
  enum class Kind {
    usage,    // a step, a setting, a kernel file or the job file is wrong
    device,   // a device is missing, failed or gave a wrong answer
    stopped,  // by the progress callback
    other,    // an input or an output
  };

  Failure(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// A step as -f takes it, such as "gaussian:sigma=2".
struct FilterStep {
  FilterStep(const char* step) : text(step) {}
  FilterStep(std::string step) : text(std::move(step)) {}

  // A `kernel` step with these rows of weights.
  static FilterStep kernel(std::vector<std::vector<double>> rows) {
    FilterStep step("kernel");
    step.weights = std::move(rows);
    return step;
  }

  std::string text;
  std::map<std::string, std::string> parameters;  // in addition to those in the text
  std::vector<std::vector<double>> weights;
};
using FilterSteps = std::vector<FilterStep>;

// The command line's long options and their values: {{"border", "mirror"}, {"no_sync", "true"}}.
using Settings = std::map<std::string, std::string>;

// Called on the caller's thread about ten times a second, and at the end. Returning false stops the
// work, and an unfinished file keeps its progress. So does throwing, and the exception is passed
// on.
using OnProgress = std::function<bool(std::int64_t pixels_done, std::int64_t pixels_in_all)>;

struct Summary {
  std::int64_t done = 0;  // files
  std::int64_t skipped = 0;
  std::int64_t pixels = 0;
  std::int64_t nodata_pixels = 0;
  std::vector<std::string> notes;
  std::string report;  // the JSON of --report; for files only
};

// Like `halotile filter` and `halotile run`. If an input fails, the others are finished first.
Summary filter(const std::vector<std::string>& inputs, const std::string& output,
               const FilterSteps& steps, const Settings& settings = {},
               const OnProgress& progress = {});
Summary run(const std::string& job_file, const Settings& settings = {},
            const OnProgress& progress = {});

// An array in the caller's memory. Its last two axes are the image, except that in three or more
// dimensions a last axis of up to 4 is a pixel's samples.
struct InputArray {
  const void* data = nullptr;
  std::string type = "uint16";          // uint8 to uint64, int8 to int64, float16 to float64
  std::vector<std::int64_t> shape{};    // outermost first
  std::vector<std::int64_t> strides{};  // in bytes; row order without gaps, if empty
  bool big_endian = false;
  const bool* mask = nullptr;  // optional, of the same shape: true for nodata
  std::vector<std::int64_t> mask_strides{};
};

// Memory for float32 results, or for int32 ones under {"dtype", "int32"}. It must not overlap the
// input. Pitches count elements, and 0 means without gaps.
struct OutputArray {
  void* data = nullptr;
  std::int64_t row_pitch = 0;
  std::int64_t frame_pitch = 0;
};

// The input's shape after the settings region, frames and channel.
std::vector<std::int64_t> result_shape(const InputArray& input, const Settings& settings = {});

Summary apply(const InputArray& input, const OutputArray& output, const FilterSteps& steps,
              const Settings& settings = {}, const OnProgress& progress = {});

// A rectangle of one frame. In memory, its rows start `row_pitch` pixels apart.
struct Window {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t frame = 0;
  std::int64_t row_pitch = 0;
};

// One's own source. Set one of the two functions. Several threads call it at once, with windows
// that lie within the image and may overlap.
struct PixelReader {
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t frames = 1;
  std::function<void(const Window&, std::uint16_t* pixels)> read_uint16{};
  std::function<void(const Window&, float* pixels)> read_float32{};
};

// One's own sink. Set the function that suits the setting dtype. Several threads call it at once,
// in any order, and each result pixel comes once.
struct PixelWriter {
  std::function<void(const Window&, const float* pixels)> write_float32{};
  std::function<void(const Window&, const std::int32_t* pixels)> write_int32{};
};

// An exception of the reader or the writer ends the work, and is passed on.
Summary stream(const PixelReader& reader, const PixelWriter& writer, const FilterSteps& steps,
               const Settings& settings = {}, const OnProgress& progress = {});

// The JSON of `halotile info --json` and of `halotile devices --json`.
std::string info(const std::string& file, const Settings& settings = {});
std::string devices();

std::string version();

}  // namespace halotile

#pragma GCC visibility pop
