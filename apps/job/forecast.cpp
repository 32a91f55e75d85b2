#include "apps/job/forecast.hpp"

#include <unistd.h>

#include <cerrno>

namespace halotile {
namespace {

namespace fs = std::filesystem;

void check_writable(const fs::path& output) {
  fs::path folder = real_folder_of(output);
  while (!file_id(folder) && folder.has_relative_path()) folder = folder.parent_path();
  if (access((folder / ".").c_str(), W_OK) != 0) {
    throw Error("{}: cannot write into {}: {}", output.string(), folder.string(),
                std::generic_category().message(errno));
  }
}

}  // namespace

Forecast forecast(const Batch& batch, Index number) {
  try {
    const fs::path output = batch.files().output(number).path;
    const Decision decision = batch.decide(number, inspect_output(output));
    if (decision.action != Action::skip) {
      batch.prepare(number);
      check_writable(output);
    }
    return {decision};
  } catch (const std::exception&) {
    return {.error = std::current_exception()};
  }
}

}  // namespace halotile
