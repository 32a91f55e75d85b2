#pragma once

#include <exception>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/run.hpp"

namespace halotile {

enum class Outcome {
  unfinished,  // the run ended first; the same job continues it
  done,
  skipped,  // up to date
  failed,
};

std::string_view outcome_name(Outcome outcome);

// What became of one input.
struct FileReport {
  std::string input;
  std::string output;
  Outcome outcome = Outcome::unfinished;
  std::exception_ptr error;  // set if it failed
  Index pixels = 0;          // computed by this run
  Index resumed_pixels = 0;  // taken over from an earlier run
  Index nodata_pixels = 0;
  double seconds = 0;
  std::vector<std::string> notes;  // for the user, without the file's name
};

struct JobReport {
  TimeSpan time;
  std::vector<FileReport> files;
  std::optional<RunReport> run;  // of the tiles, unless nothing had to be computed
  std::exception_ptr fatal;      // what ended the whole job early: a device, a full disk
  bool stopped = false;          // by the caller

  Index count(Outcome outcome) const;
  Index pixels() const;
  Index nodata_pixels() const;

  // The job as one error, or null if nothing failed: the fatal error, else the error of its only
  // input, else an Error that counts the failed inputs and quotes the first.
  std::exception_ptr failure() const;
};

std::string error_message(const std::exception_ptr& error);

template <typename Kind>
bool error_is(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Kind&) {
    return true;
  } catch (...) {
    return false;
  }
}

// Whether the next file would meet this error too: a full disk or a failed device.
bool ends_a_job(const std::exception_ptr& error);

// What `--report` writes.
std::string report_json(const JobReport& report);

// What `--trace` writes: the Trace Event Format, which Perfetto opens.
std::string trace_json(const RunReport& run);

// Creates or replaces a small file, and its folder.
void write_text_file(const std::filesystem::path& path, std::string_view text);

}  // namespace halotile
