#include "engine/opencl/program_cache.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "engine/hash.hpp"
#include "engine/opencl/quirks.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// Empty if nothing is to be cached.
fs::path cache_folder() {
  if (const char* folder = std::getenv("HALOTILE_CACHE_DIR")) return folder;
  const char* caches = std::getenv("XDG_CACHE_HOME");
  if (caches != nullptr && *caches != 0) return fs::path(caches) / "halotile";
  const char* home = std::getenv("HOME");
  return home != nullptr ? fs::path(home) / ".cache/halotile" : fs::path();
}

// A file is the binary's hash on one line, and then the binary. Drivers crash on damaged ones.
std::vector<unsigned char> load(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string hash;
  std::error_code error;
  const auto size = fs::file_size(file, error);
  if (error || !std::getline(stream, hash) || size <= hash.size()) return {};
  std::vector<unsigned char> binary(size - hash.size() - 1);
  stream.read(reinterpret_cast<char*>(binary.data()), std::ssize(binary));
  if (hash != hash_of(std::as_bytes(std::span(binary)))) binary.clear();
  return binary;
}

// A cache that cannot be written only costs time, so failures are not reported.
void store(const fs::path& file, const cl::Program& program) {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  if (access(file.parent_path().c_str(), W_OK) != 0) return;
  const std::vector<unsigned char> binary = program.getInfo<CL_PROGRAM_BINARIES>().front();
  const fs::path partial = fmt::format("{}.{}", file.string(), gettid());
  std::ofstream stream(partial, std::ios::binary);
  stream << hash_of(std::as_bytes(std::span(binary))) << '\n';
  stream.write(reinterpret_cast<const char*>(binary.data()), std::ssize(binary));
  stream.close();
  if (stream) fs::rename(partial, file, error);
  fs::remove(partial, error);
}

}  // namespace

cl::Program build_program(const cl::Context& context, const cl::Device& device,
                          const std::string& source) {
  const std::string options = quirks::build_options(device);
  fs::path file = quirks::wants_binary_cache(device) ? cache_folder() : fs::path();
  if (!file.empty()) {
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    const std::string key = fmt::format(
        "{}\n{}\n{}\n{}\n{}", platform.getInfo<CL_PLATFORM_VERSION>(),
        device.getInfo<CL_DEVICE_NAME>(), device.getInfo<CL_DEVICE_VERSION>(), options, source);
    file /= hash_of(std::as_bytes(std::span(key)));
    if (const auto binary = load(file); !binary.empty()) {
      try {
        cl::Program program(context, {device}, {binary});
        program.build(options.c_str());
        return program;
      } catch (const cl::Error&) {
        // The driver no longer takes it, so it is built again and replaced.
      }
    }
  }
  cl::Program program(context, source);
  program.build(options.c_str());
  if (!file.empty()) store(file, program);
  return program;
}

}  // namespace halotile
