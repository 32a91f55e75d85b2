#include "apps/cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "apps/cli/interrupts.hpp"
#include "apps/cli/summary.hpp"

namespace halotile {
namespace {

constexpr double seconds_between_lines = 10;

// A log that cannot be written is no reason to give up a job, so errors are passed over.
void put(const std::string& text) { std::fputs(text.c_str(), stderr); }

bool stderr_is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

Index terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte < ' ' && c != '\n' && c != '\t') || byte == 127) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += c;
    }
  }
  return shown;
}

void print_error(const std::exception_ptr& error) {
  put(fmt::format("halotile: {}\n", printable(error_message(error))));
}

int exit_status(const std::exception_ptr& error) {
  if (!error) return 0;
  return error_is<UsageError>(error) ? 2 : 1;
}

Console::Console(bool quiet) : quiet_(quiet), on_terminal_(stderr_is_terminal()) {}

Console::~Console() { erase_bar(); }

KeepGoing Console::keep_going() {
  return [this](const JobProgress& progress) {
    if (!quiet_) show(progress);
    return interrupt_signal() == 0;
  };
}

JobHooks Console::hooks() {
  return {.keep_going = keep_going(),
          .file_ended = [this](const FileReport& file) { file_ended(file); },
          .note = [this](const std::string& text) { note(text); }};
}

void Console::say(const std::string& line) {
  if (quiet_) return;
  const std::scoped_lock lock(mutex_);
  erase_bar();
  put(printable(line) + '\n');
}

void Console::note(const std::string& text) { say("note: " + text); }

void Console::complain(const std::exception_ptr& error) {
  const std::scoped_lock lock(mutex_);
  erase_bar();
  print_error(error);
}

void Console::erase_bar() {
  if (std::exchange(bar_shown_, false)) put("\r\033[K");
}

void Console::show(const JobProgress& progress) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (progress.pixels == 0) still_idle_ = now;
  const std::string figures = progress_text(progress, seconds_between(still_idle_, now));
  if (!on_terminal_) {
    if (seconds_between(last_line_, now) < seconds_between_lines) return;
    last_line_ = now;
    return say(figures);
  }
  const Index width = terminal_width() - 1;
  const Index length = std::clamp<Index>(width - 60, 5, 30);
  const auto filled = static_cast<Index>(share_done(progress) * length);
  const std::string line = fmt::format("[{:<{}}] {}", std::string(filled, '#'), length, figures);
  put(fmt::format("\r{}\033[K", line.substr(0, width)));
  bar_shown_ = true;
}

void Console::file_ended(const FileReport& file) {
  const std::scoped_lock lock(mutex_);
  if (file.error) {
    // The files that were under way all meet the same full disk or failed device.
    const bool fatal = ends_a_job(file.error);
    if (!fatal || !std::exchange(fatal_shown_, true)) complain(file.error);
  }
  for (const std::string& text : file.notes) {
    if (++files_with_note_[text] == 1) note(fmt::format("{}: {}", file.input, text));
  }
}

int Console::finish(const JobReport& report) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [text, files] : files_with_note_) {
    if (files > 1) note(fmt::format("{} inputs in all: {}", files, text));
  }
  if (report.fatal && !(fatal_shown_ && ends_a_job(report.fatal))) complain(report.fatal);
  for (const std::string& line : summary_lines(report)) say(line);
  if (const std::exception_ptr failure = report.failure()) return exit_status(failure);
  return report.count(Outcome::unfinished) > 0 ? 1 : 0;
}

}  // namespace halotile
