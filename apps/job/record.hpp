#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/job/options.hpp"
#include "kernels/step_spec.hpp"

namespace halotile {

// An image file as it was when it was read.
struct RecordedFile {
  std::string path;
  std::string dataset;
  Index size = 0;
  Index mtime_ns = 0;
  bool operator==(const RecordedFile&) const = default;
};

struct RecordedStep {
  StepSpec spec;             // without a folder
  std::string weights_hash;  // of a kernel file
  bool operator==(const RecordedStep&) const = default;
};

// How an output was made. Every path starts at the output's folder, so that a tree of inputs and
// outputs may be moved as a whole.
struct Record {
  std::string version;
  std::vector<RecordedStep> steps;
  OptionTexts options;
  std::string dataset;  // the output's own

  std::string input_dataset;
  bool input_dataset_named = false;       // by the user; else it was found
  std::vector<RecordedFile> input_files;  // the input, then the files that it links to
  std::vector<RecordedFile> step_files;   // flats and darks
  OptionTexts synth;                      // of a test scan, which has no input and no steps

  bool operator==(const Record&) const = default;
};

// JSON in ASCII.
std::string record_text(const Record& record);

// Throws an Error if the text is damaged, or of another format.
Record parse_record(std::string_view text);

// How two records differ in anything but their version and their input, such as "it was made with
// --border wrap". Nothing if they do not.
std::optional<std::string> recipe_difference(const Record& stored, const Record& wanted);

// The folder of an output, with all links resolved, at which its record's paths start.
class RecordFolder {
 public:
  explicit RecordFolder(const std::filesystem::path& output);

  std::string relative(const std::filesystem::path& file) const;
  std::filesystem::path absolute(const std::string& recorded) const;
  std::vector<RecordedFile> relative(const std::vector<InputFile>& files) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace halotile
