#include "apps/job/file_list.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "apps/job/files.hpp"
#include "apps/job/parallel.hpp"
#include "apps/job/patterns.hpp"
#include "engine/error.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view placeholder = "{stem}";

std::string with_stem(std::string text, const std::string& stem) {
  for (auto at = text.find(placeholder); at != std::string::npos;
       at = text.find(placeholder, at + stem.size())) {
    text.replace(at, placeholder.size(), stem);
  }
  return text;
}

bool has_stem(const fs::path& path) { return path.native().find(placeholder) != std::string::npos; }

// A cheap test that every output of `pattern` passes, which spares opening most inputs.
bool could_be_output(const fs::path& file, const fs::path& pattern) {
  const std::string name = file.filename();
  const std::string wanted = pattern.filename();
  if (!has_stem(wanted)) return name == wanted;
  return name.starts_with(wanted.substr(0, wanted.find(placeholder))) &&
         name.ends_with(wanted.substr(wanted.rfind(placeholder) + placeholder.size()));
}

std::optional<FileId> folder_id(const fs::path& file) { return file_id(file.parent_path() / "."); }

std::optional<Record> record_in(const fs::path& file) {
  try {
    const std::string text = inspect_output(file).record;
    return text.empty() ? std::nullopt : std::optional(parse_record(text));
  } catch (const Error&) {
    return std::nullopt;  // then it is an input, and its fault is reported as such
  }
}

}  // namespace

FileList::FileList(const Job& job, const Recipe& recipe)
    : folder_(job.file.parent_path()),
      template_(parse_output_name(job.output, job.options.compress)) {
  if (job.inputs.empty()) throw UsageError("the job has no input");
  for (const std::string& text : job.inputs) add_inputs(text);
  drop_repeats();
  if (has_pattern_ || size() > 1) drop_own_outputs(recipe);
  if (inputs_.empty()) {
    throw Error("{}: matches only this job's own outputs", job.inputs.front());
  }
  check_outputs_differ();
}

ImageName FileList::input(Index number) const {
  const Entry& entry = inputs_.at(number);
  return {entry.file, entry.dataset};
}

void FileList::add_inputs(const std::string& text) {
  const ImageName name = parse_image_name(text, folder_);
  if (name.file.empty()) throw UsageError("the input '{}' names no file", text);
  const fs::path path = folder_ / name.file;
  if (!has_wildcards(name.file.native()) || file_id(path)) {
    inputs_.push_back({path.string(), name.dataset});
    return;
  }
  has_pattern_ = true;
  std::vector<std::string> files = match_files(folder_, name.file);
  if (files.empty()) throw Error("{}: no file matches this pattern", path.string());
  for (std::string& file : files) inputs_.push_back({std::move(file), name.dataset});
}

// Patterns may overlap.
void FileList::drop_repeats() {
  std::unordered_set<std::string> seen;
  std::erase_if(inputs_, [&](const Entry& entry) {
    std::string_view file = entry.file;
    while (file.starts_with("./")) file.remove_prefix(2);
    return !seen.insert(fmt::format("{}:{}", file, entry.dataset)).second;
  });
}

// A file is the job's own if its record names an input that this job would write to that very file,
// and that input is one of the job's or, if it is gone, was filtered the same way.
void FileList::drop_own_outputs(const Recipe& recipe) {
  const fs::path pattern = folder_ / template_.path;
  const bool folder_varies = has_stem(template_.path.parent_path());
  const std::optional<FileId> output_folder = folder_id(pattern);
  if (!folder_varies && !output_folder) return;

  std::vector<Index> suspects;
  for (Index i = 0; i < size(); ++i) {
    const fs::path file = inputs_[i].file;
    if (could_be_output(file, template_.path) &&
        (folder_varies || folder_id(file) == output_folder)) {
      suspects.push_back(i);
    }
  }
  if (suspects.empty()) return;

  std::vector<std::optional<FileId>> ids;
  ids.reserve(inputs_.size());
  for (const Entry& entry : inputs_) ids.push_back(file_id(entry.file));
  std::ranges::sort(ids);

  const auto is_own = [&](const fs::path& file) {
    const std::optional<Record> record = record_in(file);
    if (!record || record->input_files.empty()) return false;
    const RecordFolder folder(file);
    const fs::path origin = folder.absolute(record->input_files.front().path);
    const OutputName output = output_for(origin);
    const std::optional<FileId> id = file_id(file);
    const std::optional<FileId> origin_id = file_id(origin);
    if (file_id(output.path) != id || origin_id == id) return false;
    return origin_id ? std::ranges::binary_search(ids, origin_id)
                     : !recipe_difference(*record, recipe.record(output, folder));
  };
  for_each_in_parallel({0, std::ssize(suspects)}, recipe.options().threads, [&](Index i) {
    std::string& file = inputs_[suspects[i]].file;
    if (is_own(file)) file.clear();
  });
  std::erase_if(inputs_, [](const Entry& entry) { return entry.file.empty(); });
}

void FileList::check_outputs_differ() const {
  if (size() > 1 && !has_stem(template_.path)) {
    throw UsageError(
        "{} inputs would all be written to {}.\n"
        "Put {{stem}} into the output's file name, as in 'out/{{stem}}.tif'.",
        size(), template_.path.string());
  }
  std::unordered_map<std::string, Index> owners;
  for (Index i = 0; i < size(); ++i) {
    const auto [owner, is_new] = owners.emplace(fs::path(inputs_[i].file).stem(), i);
    if (!is_new) {
      throw UsageError("{} and {} would both be written to {}", input(owner->second).text(),
                       input(i).text(), output(i).path.string());
    }
  }
}

OutputName FileList::output_for(const fs::path& input) const {
  const std::string stem = input.stem();
  return {folder_ / with_stem(template_.path, stem), with_stem(template_.dataset, stem)};
}

}  // namespace halotile
