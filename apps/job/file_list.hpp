#pragma once

#include <string>
#include <vector>

#include "apps/job/job.hpp"
#include "apps/job/recipe.hpp"

namespace halotile {

// A job's inputs, each with its output. It keeps little for each, as there may be very many.
class FileList {
 public:
  // Expands the patterns, and leaves out what the job itself wrote in an earlier run. Throws if a
  // pattern matches nothing, or two inputs have one output.
  FileList(const Job& job, const Recipe& recipe);

  Index size() const { return static_cast<Index>(inputs_.size()); }
  ImageName input(Index number) const;
  OutputName output(Index number) const { return output_for(inputs_.at(number).file); }

 private:
  struct Entry {
    std::string file;
    std::string dataset;
  };

  void add_inputs(const std::string& text);
  void drop_repeats();
  void drop_own_outputs(const Recipe& recipe);
  void check_outputs_differ() const;
  OutputName output_for(const std::filesystem::path& input) const;

  std::filesystem::path folder_;
  OutputName template_;
  std::vector<Entry> inputs_;
  bool has_pattern_ = false;
};

}  // namespace halotile
