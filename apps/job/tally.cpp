#include "apps/job/tally.hpp"

namespace halotile {

Tally::Tally(const FileList& files, const JobHooks& hooks) : hooks_(hooks) {
  report_.time.begin = Clock::now();
  report_.files.reserve(files.size());
  for (Index i = 0; i < files.size(); ++i) {
    report_.files.push_back({.input = files.input(i).text(), .output = files.output(i).path});
  }
}

void Tally::begin_file(Index number, Index pixels_to_compute) {
  const std::scoped_lock lock(mutex_);
  ++files_begun_;
  open_files_.emplace(number, pixels_to_compute);
  pixels_announced_ += pixels_to_compute;
}

void Tally::end_file(Index number, Outcome outcome) {
  const std::scoped_lock lock(mutex_);
  FileReport& row = file(number);
  row.outcome = outcome;
  if (const auto open = open_files_.extract(number))
    pixels_announced_ -= open.mapped() - row.pixels;
  if (outcome != Outcome::unfinished) ++files_ended_;
  if (hooks_.file_ended) hooks_.file_ended(row);
}

void Tally::fail_file(Index number, const std::exception_ptr& error) {
  file(number).error = error;
  if (ends_a_job(error)) stop(error);
  end_file(number, Outcome::failed);
}

void Tally::note(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (hooks_.note) hooks_.note(text);
}

JobProgress Tally::progress() {
  const std::scoped_lock lock(mutex_);
  const Index files = std::ssize(report_.files);
  const double mean = pixels_announced_ / std::max<Index>(files_begun_, 1);
  return {files, files_ended_, pixels_,
          pixels_announced_ + mean * (files - files_ended_ - std::ssize(open_files_))};
}

void Tally::stop(const std::exception_ptr& error) {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  if (!error) report_.stopped = true;
  if (!report_.fatal) report_.fatal = error;
}

JobReport Tally::finish(std::optional<RunReport> run) && {
  report_.run = std::move(run);
  report_.time.end = Clock::now();
  return std::move(report_);
}

}  // namespace halotile
