#pragma once

#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "engine/error.hpp"
#include "engine/opencl/api.hpp"
#include "engine/opencl/workspace.hpp"

namespace halotile {

// What the slots of one device share. Each device has a context of its own, because devices that
// share one hold each other up.
class DeviceState {
 public:
  struct Settings {
    cl::Device device;
    DeviceTraits traits;
    bool is_host = false;
    bool computes_in_slot = false;
    Extent largest_image{0, 0};  // 0x0 if uploads are to use buffers
    std::function<void(std::string&)> edit_source;
  };

  DeviceState(Settings settings, cl::Context context)
      : settings_(std::move(settings)), context_(std::move(context)) {}

  const Settings& settings() const { return settings_; }
  const cl::Context& context() const { return context_; }

  cl::Buffer allocate(Index bytes) const;
  cl::Program program(const std::string& key, const ProgramSource& source);
  Memory shared_buffer(const std::shared_ptr<const void>& owner, Index variant, Index bytes,
                       const std::function<void(Memory)>& fill);
  void once(const std::string& key, const std::function<void()>& work);

  // Threads that call a GPU's driver at once hold each other up for longer than turns take.
  std::unique_lock<std::mutex> turn_to_enqueue() {
    return settings_.is_host ? std::unique_lock<std::mutex>() : std::unique_lock(enqueue_mutex_);
  }

  DeviceError failure(const cl::Error& error) const;

 private:
  struct SharedBuffer {
    std::weak_ptr<const void> owner;
    cl::Buffer buffer;
  };

  Settings settings_;
  cl::Context context_;
  std::mutex enqueue_mutex_;
  // Held while something is set up, so that other slots wait for it rather than repeat it. A known
  // answer builds programs and fills buffers, hence recursive.
  std::recursive_mutex mutex_;
  std::unordered_map<std::string, cl::Program> programs_;
  std::map<std::pair<const void*, Index>, SharedBuffer> buffers_;
  std::set<std::string> done_;
};

// The private side of a workspace, which its slot uses too.
struct Workspace::State {
  struct Block {
    cl::Buffer buffer;
    Index bytes = 0;
  };

  DeviceState& device;
  cl::CommandQueue queue;
  // Setting arguments is not safe across threads, so each slot has kernel objects of its own.
  std::unordered_map<std::string, cl::Kernel> kernels;
  std::vector<Block> idle_scratch;
  // The present tile's first and latest pass.
  cl::Event first_pass;
  cl::Event last_pass;
};

cl::Image2D make_uint16_image(const cl::Context& context, Extent size);

}  // namespace halotile
