#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "apps/job/options.hpp"
#include "apps/job/record.hpp"
#include "kernels/chain.hpp"

namespace halotile {

// Opens an input under a job's options.
Input open_job_input(const ImageName& name, const Options& options);
Input open_job_input(const std::function<Input(const InputOptions&)>& open, const Options& options);

// The part of an image that `--region` asks for. Throws a UsageError if it sticks out.
Rect region_within(Extent image, const Options& options);

// Checked steps and options, with the flats and kernels that they name: all that turns an input
// into a result. Several threads may use it at once.
class Recipe {
 public:
  // Throws a UsageError for a wrong step, option or kernel file.
  Recipe(const std::vector<StepSpec>& steps, const Options& options);

  const Options& options() const { return options_; }
  const Chain& chain() const { return chain_; }

  // The flats and darks that lie outside the input, with the files that they link to.
  const std::vector<InputFile>& step_files() const { return step_files_; }
  // Those, and the kernel files.
  std::vector<std::filesystem::path> files_read() const;

  // Serves the flats and darks that lie in an input, and adds their files to the input's.
  ImageOpener opener_within(Input& input) const;
  // Adds those files without binding the chain.
  void add_files_within(Input& input) const;

  // The record of an output, but for its input.
  Record record(const OutputName& output, const RecordFolder& folder) const;

 private:
  class StepImages;

  Options options_;
  OptionTexts result_options_;
  std::shared_ptr<StepImages> images_;
  Chain chain_;
  std::vector<InputFile> step_files_;
  std::vector<std::string> images_within_;
};

// The steps and options that made an output.
Recipe recipe_of(const Record& record, const RecordFolder& folder);

}  // namespace halotile
