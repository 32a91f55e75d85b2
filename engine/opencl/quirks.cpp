#include "engine/opencl/quirks.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "engine/error.hpp"
#include "engine/host.hpp"

namespace halotile::quirks {
namespace {

// Loading PoCL's LLVM takes over the handlers of many signals, SIGINT and SIGTERM among them.
class SignalHandlersKept {
 public:
  SignalHandlersKept() {
    for (int signal = 1; signal < standard_signals; ++signal) {
      sigaction(signal, nullptr, &handlers_.at(signal));
    }
  }
  SignalHandlersKept(const SignalHandlersKept&) = delete;
  SignalHandlersKept& operator=(const SignalHandlersKept&) = delete;
  ~SignalHandlersKept() {
    for (int signal = 1; signal < standard_signals; ++signal) {
      sigaction(signal, &handlers_.at(signal), nullptr);
    }
  }

 private:
  static constexpr int standard_signals = 32;
  std::array<struct sigaction, standard_signals> handlers_{};
};

// Gives the names of the variables that it has added. The user's own stay.
std::vector<const char*> add_variables(std::optional<int> threads) {
  std::vector<const char*> added;
  const auto add = [&](const char* name, const std::string& value) {
    if (std::getenv(name) != nullptr) return false;
    setenv(name, value.c_str(), 1);
    added.push_back(name);
    return true;
  };
  // PoCL's usual driver hands each pass to a pool of threads, which takes 0.1 ms and moves the tile
  // to another core. Its `basic` driver runs a pass in the calling thread. Naming that hides PoCL's
  // drivers for GPUs, which are the only ones under WSL and on a Jetson.
  const bool may_need_pocl_for_gpu =
      std::ranges::any_of(std::array{"/dev/dxg", "/dev/nvgpu", "/dev/nvhost-gpu"},
                          [](const char* node) { return access(node, F_OK) == 0; });
  if (!may_need_pocl_for_gpu && add("POCL_DEVICES", "basic")) {
    // That driver needs no map of the machine, for which hwloc reads fifty files for each core.
    add("HWLOC_SYNTHETIC",
        fmt::format("numa:1(memory={}) l2:1(size=1048576) core:1 pu:1", allowed_memory()));
  }
  // The pool has a thread for each core of the machine, whatever the affinity mask or the quota.
  // Versions 3 and 4 name the remedy differently.
  for (const char* name : {"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"}) {
    add(name, std::to_string(threads.value_or(allowed_cores())));
  }
  // PoCL sets this itself, and a list that has to grow may move under another thread's `getenv`.
  add("HWLOC_PLUGINS_PATH", "/dev/null");
  return added;
}

const std::vector<const char*>& added_variables(std::optional<int> threads) {
  static const std::vector<const char*> names = add_variables(threads);
  return names;
}

std::vector<cl::Device> load_drivers() {
  const SignalHandlersKept kept;
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    return {};  // the loader reports a machine without drivers as an error
  }
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    try {
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    } catch (const cl::Error&) {
      continue;  // a driver whose hardware is absent
    }
    for (const cl::Device& device : devices) {
      if (device.getInfo<CL_DEVICE_AVAILABLE>() && device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>()) {
        all.push_back(device);
      }
    }
  }
  return all;
}

bool is_pocl(const cl::Device& device) {
  return device.getInfo<CL_DEVICE_VERSION>().find("PoCL") != std::string::npos;
}

bool has_extension(const cl::Device& device, const char* name) {
  return device.getInfo<CL_DEVICE_EXTENSIONS>().find(name) != std::string::npos;
}

// A query of an extension, which the headers for OpenCL 1.2 may not name.
template <typename T>
std::optional<T> query(const cl::Device& device, const char* extension, cl_device_info name) {
  T value{};
  if (!has_extension(device, extension) ||
      clGetDeviceInfo(device(), name, sizeof value, &value, nullptr) != CL_SUCCESS) {
    return std::nullopt;
  }
  return value;
}

std::string format_pci(cl_uint domain, cl_uint bus, cl_uint slot, cl_uint function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
}

}  // namespace

void set_environment(std::optional<int> threads) { added_variables(threads); }

void hide_gpus() { setenv("CUDA_VISIBLE_DEVICES", "", 1); }

const std::vector<cl::Device>& start_opencl(std::optional<int> threads) {
  // The drivers' threads do not survive a fork, and the child's first call would wait for them.
  static const pid_t starter = getpid();
  if (getpid() != starter) {
    throw DeviceError(
        "OpenCL cannot be used in a process that was forked after it had started; in Python, use "
        "multiprocessing's 'spawn' method");
  }
  // Never destroyed: by the time static destructors run, a driver may have been unloaded.
  static const auto* const devices = [&] {
    const std::vector<const char*>& added = added_variables(threads);
    const auto* found = new std::vector(load_drivers());
    for (const char* name : added) unsetenv(name);
    return found;
  }();
  return *devices;
}

// Threads may share it, each with a queue of its own. Version 3 would deadlock on a command that
// has to wait for another queue's, and slots have none.
bool computes_in_caller(const cl::Device& device) {
  const std::string name = device.getInfo<CL_DEVICE_NAME>();
  return is_pocl(device) && (name.starts_with("basic") || name.starts_with("cpu-minimal"));
}

// The offsets of the first two dimensions carry their numbers of groups.
const std::string_view folded_grid = R"(
static inline int unfolded_group(int axis) {
  const uint number = get_global_id(2), across = get_global_offset(0), down = get_global_offset(1);
  return axis == 0 ? number % across : axis == 1 ? number / across % down : number / across / down;
}
#define get_group_id(axis) unfolded_group(axis)
#define get_num_groups(axis) get_global_offset(axis)
#define get_global_id(axis) (unfolded_group(axis) * get_local_size(axis) + get_local_id(axis))
)";

cl::Event enqueue_folded(const cl::CommandQueue& queue, const cl::Kernel& kernel, Shape groups,
                         Extent group_size) {
  // PoCL compiles for grids below 65535, and does not check the third dimension either.
  constexpr Index most_groups = 65534;
  const auto [width, height] = group_size;
  cl::Event last;
  for (Index first = 0; first < groups.volume(); first += most_groups) {
    queue.enqueueNDRangeKernel(
        kernel, cl::NDRange(groups.width, groups.height, first),
        cl::NDRange(width, height, std::min(most_groups, groups.volume() - first)),
        cl::NDRange(width, height, 1), nullptr, &last);
  }
  return last;
}

std::string pci_address(const cl::Device& device) {
  constexpr cl_device_info khr_bus_info = 0x410F;
  if (const auto at = query<std::array<cl_uint, 4>>(device, "cl_khr_pci_bus_info", khr_bus_info)) {
    return format_pci((*at)[0], (*at)[1], (*at)[2], (*at)[3]);
  }
  constexpr cl_device_info amd_topology = 0x4037;  // ends with bus, slot and function
  if (const auto at =
          query<std::array<cl_uchar, 24>>(device, "cl_amd_device_attribute_query", amd_topology)) {
    return format_pci(0, (*at)[21], (*at)[22], (*at)[23]);
  }
  return {};
}

std::string hardware_identity(const cl::Device& device) {
  if (std::string address = pci_address(device); !address.empty()) return address;
  constexpr cl_device_info khr_uuid = 0x106A;
  const auto uuid = query<std::array<char, 16>>(device, "cl_khr_device_uuid", khr_uuid);
  if (!uuid || *uuid == std::array<char, 16>{}) return {};
  return {uuid->begin(), uuid->end()};
}

std::string build_options(const cl::Device& device) {
  // Without -w, PoCL prints its count of warnings on the user's terminal.
  std::string options = "-cl-std=CL1.2 -w";
  if (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) {
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  return options;
}

bool wants_binary_cache(const cl::Device& device) {
  // PoCL keeps machine code too, but preprocesses the source and its large headers to find it.
  return is_pocl(device);
}

}  // namespace halotile::quirks
