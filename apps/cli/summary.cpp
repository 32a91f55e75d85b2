#include "apps/cli/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace halotile {
namespace {

constexpr Index most_failures_listed = 20;

std::string duration_text(double seconds) {
  if (seconds < 10) return fmt::format("{:.2f} s", seconds);
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::string speed_text(const JobReport& report) {
  const double seconds = report.time.seconds();
  if (!report.run || report.pixels() == 0) return duration_text(seconds);
  return fmt::format("{} in {}, {}/s, bottleneck: {}", megapixels_text(report.pixels()),
                     duration_text(seconds), megapixels_text(report.pixels() / seconds),
                     stage_name(report.run->bottleneck));
}

std::vector<std::string> single_file_lines(const JobReport& report) {
  const FileReport& file = report.files.front();
  if (file.outcome == Outcome::skipped) return {file.output + " is up to date: skipped"};
  if (file.outcome == Outcome::done) {
    return {fmt::format("{} {}: {}", file.output,
                        file.resumed_pixels > 0 ? "resumed and done" : "done", speed_text(report))};
  }
  if (report.failure()) return {};  // the error says it all
  return {file.output + " is unfinished; the same command continues it"};
}

}  // namespace

std::string megapixels_text(double pixels) {
  const double millions = pixels / 1e6;
  return fmt::format(fmt::runtime(millions < 100 ? "{:.3g} Mpx" : "{:.0f} Mpx"), millions);
}

double share_done(const JobProgress& progress) {
  const double share = progress.expected_pixels > 0
                           ? progress.pixels / progress.expected_pixels
                           : static_cast<double>(progress.files_ended) / progress.files;
  return std::clamp(share, 0.0, 1.0);
}

std::string progress_text(const JobProgress& progress, double seconds) {
  std::string text = fmt::format("{:3}%", static_cast<int>(100 * share_done(progress)));
  if (progress.files > 1)
    text += fmt::format("  {}/{} files", progress.files_ended, progress.files);
  if (progress.pixels == 0 || seconds <= 0) return text;
  const double rate = progress.pixels / seconds;
  const double left = std::max(progress.expected_pixels - progress.pixels, 0.0) / rate;
  return fmt::format("{}  {}/s  {} left", text, megapixels_text(rate), duration_text(left));
}

std::vector<std::string> summary_lines(const JobReport& report) {
  if (report.files.size() == 1) return single_file_lines(report);
  const Index failed = report.count(Outcome::failed);
  std::vector<std::string> lines{
      fmt::format("{} done, {} skipped, {} failed: {}", report.count(Outcome::done),
                  report.count(Outcome::skipped), failed, speed_text(report))};
  for (const FileReport& file : report.files) {
    if (file.outcome == Outcome::failed && std::ssize(lines) <= most_failures_listed) {
      lines.push_back("  failed: " + file.input);
    }
  }
  if (failed > most_failures_listed) {
    lines.push_back(fmt::format("  and {} more, named above", failed - most_failures_listed));
  }
  if (const Index unfinished = report.count(Outcome::unfinished)) {
    lines.push_back(fmt::format("{} unfinished; the same command continues", unfinished));
  }
  return lines;
}

}  // namespace halotile
