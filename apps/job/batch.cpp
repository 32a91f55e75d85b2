#include "apps/job/batch.hpp"

#include "engine/error.hpp"

namespace halotile {

namespace fs = std::filesystem;

Batch::Batch(const Job& job)
    : recipe_(job.steps, job.options), files_(job, recipe_), named_files_(recipe_.files_read()) {
  named_files_.add(job.file);
  for (Index i = 0; i < files_.size(); ++i) named_files_.add(files_.input(i).file);
  check_report(options().report);
  check_report(options().trace);
}

void Batch::check_report(const fs::path& path) const {
  named_files_.check_report(path);
  for (Index i = 0; i < files_.size() && !path.empty(); ++i) {
    const fs::path output = files_.output(i).path;
    if (output.filename() == path.filename() && real_folder_of(output) == real_folder_of(path)) {
      throw UsageError("{} is an output; a report needs a file of its own", path.string());
    }
  }
}

Decision Batch::decide(Index number, const ExistingOutput& existing) const {
  if (existing.kind == ExistingOutput::Kind::absent) return {Action::create};
  const fs::path output = files_.output(number).path;
  named_files_.check_output(output);
  Decision decision = halotile::decide(
      output, existing, options(), [&](const Record& stored) { return why_stale(number, stored); });
  if (decision.action == Action::replace) {
    find_linked_files();
    linked_files_.check_output(output);
  }
  return decision;
}

std::optional<OutputLock> Batch::claim(Index number, const std::function<void()>& wanted) const {
  const fs::path output = files_.output(number).path;
  // A skipped output is left without a trace, so that it may lie in a read-only folder.
  if (decide(number, inspect_output(output)).action == Action::skip) return std::nullopt;
  // The lock makes folders, which a mistyped input should not leave behind.
  const ImageName input = files_.input(number);
  if (!file_id(input.file)) open_job_input(input, options());
  if (wanted) wanted();
  OutputLock lock(output);
  if (decide(number, lock.inspect()).action == Action::skip) return std::nullopt;
  return lock;
}

// Exact int32 does without an FFT, but another file may hold floats.
bool Batch::may_use_fft(const PreparedFile& file) const {
  if (file.bound.uses_fft() || files_.size() == 1) return file.bound.uses_fft();
  Input input = file.input;
  const SourceLayout floats{.shape = input.source->layout().shape, .type = PixelType::float32};
  return recipe_.chain().bind(floats, recipe_.opener_within(input)).uses_fft();
}

void Batch::check_unchanged(const PreparedFile& file) const {
  for (const auto* files : {&file.input.files, &recipe_.step_files()}) {
    for (const InputFile& read : *files) {
      if (file_is_as(read.path, read.size, read.mtime_ns)) continue;
      throw Error("{}: it changed during the run, so {} was not written; run the job again",
                  read.path.string(), file.output.name.path.string());
    }
  }
}

void Batch::find_linked_files() const {
  std::call_once(links_found_, [&] {
    for (Index i = 0; i < files_.size(); ++i) {
      try {
        Input input = open_job_input(files_.input(i), options());
        recipe_.add_files_within(input);
        for (const InputFile& file : std::span(input.files).subspan(1)) {
          linked_files_.add(file.path);
        }
      } catch (const Error&) {
        // Nothing is read through this input. Its fault is reported when its turn comes.
      }
    }
  });
}

// As a rule the input is not opened: while its files are unchanged, so is all that they hold.
std::optional<std::string> Batch::why_stale(Index number, const Record& stored) const {
  const ImageName input = files_.input(number);
  const OutputName output = files_.output(number);
  const RecordFolder folder(output.path);
  if (auto difference = recipe_difference(stored, recipe_.record(output, folder))) {
    return difference;
  }
  const std::string& origin = stored.input_files.front().path;
  if (origin != folder.relative(input.file)) {
    return fmt::format("it was made from {}", folder.absolute(origin).string());
  }
  for (const RecordedFile& file : stored.input_files) {
    const fs::path path = file.path == origin ? input.file : folder.absolute(file.path);
    if (file_is_as(path, file.size, file.mtime_ns)) continue;
    // No option helps if the input is gone, so let its own error speak.
    if (!file_id(path)) open_job_input(input, options());
    return fmt::format("{} has changed", path.string());
  }
  const bool same_name =
      input.dataset.empty() ? !stored.input_dataset_named : input.dataset == stored.input_dataset;
  if (!same_name && open_job_input(input, options()).name.dataset != stored.input_dataset) {
    return fmt::format("it was made from the dataset {}", stored.input_dataset);
  }
  return std::nullopt;
}

PreparedFile Batch::prepare(Index number) const {
  const ImageName name = files_.input(number);
  PreparedFile file{.input = open_job_input(name, options())};
  const SourceLayout& layout = file.input.source->layout();
  try {
    file.region = region_within(layout.shape.extent(), options());
    file.bound = recipe_.chain().bind(layout, recipe_.opener_within(file.input));
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", name.text(), error.what());
  }

  const OutputName output = files_.output(number);
  const RecordFolder folder(output.path);
  Record record = recipe_.record(output, folder);
  record.input_dataset = file.input.name.dataset;
  record.input_dataset_named = !name.dataset.empty();
  record.input_files = folder.relative(file.input.files);

  file.output = {.name = output,
                 .extent = file.region.extent(),
                 .outer_axes = file.input.metadata.outer_shape(),
                 .type = options().dtype,
                 .compression = options().compress,
                 .declare_nodata = file.bound.may_give_nodata,
                 .sync = !options().no_sync,
                 .record = record_text(record),
                 .preferred_block = file.bound.block,
                 .provenance = {.metadata = std::make_shared<Metadata>(file.input.metadata),
                                .x = file.region.x.begin,
                                .y = file.region.y.begin,
                                .offset_gain = recipe_.chain().offset_gain()}};
  return file;
}

}  // namespace halotile
