#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/run.hpp"

namespace halotile {

enum class Upload { automatic, image, buffer };

// How kernels divide their work: vector lanes in few work items, or many work items that share
// local memory. Both give the same bits.
enum class Blocking { cpu, gpu };

struct DeviceOptions {
  std::string selection = "auto";  // auto, all, gpu, cpu, cpu/N, or indices such as 0,2
  Upload upload = Upload::automatic;
  // Binds a CPU device. One with threads of its own heeds it only if OpenCL has not started yet.
  std::optional<int> threads;
  // Follows the kind of device unless set, which lets a CPU test the kernels meant for GPUs.
  std::optional<Blocking> blocking;
  // Changes each program's text before it is built, which lets a test play a faulty driver.
  std::function<void(std::string&)> edit_source;
};

struct DeviceInfo {
  int index = 0;
  std::string name;
  std::string kind;  // "gpu", "cpu" or "accelerator"
  std::string platform;
  std::string driver;
  std::string pci_address;  // empty if it has none
  Index compute_units = 0;
  Index memory_bytes = 0;
  bool uint16_images = false;
};

// Throws a UsageError if the text is no selection. It does not start OpenCL.
void check_device_selection(const std::string& selection);

// Changing the environment is not safe beside threads that read it, as HDF5 does. So call this
// before OpenCL is started on a thread of its own.
void prepare_for_drivers(const DeviceOptions& options);

// Spares a job on the CPU the start of the GPUs' driver. The process cannot use them afterwards, so
// it is for programs and not for libraries.
void forgo_unselected_gpus(const DeviceOptions& options);

// These two start OpenCL on first use, and leave the process's signal handlers as they were.
std::vector<DeviceInfo> list_devices(std::optional<int> threads = std::nullopt);
// Never empty: throws a DeviceError if nothing matches.
Devices open_devices(const DeviceOptions& options);
// The devices that `open_devices` would open, all but `uint16_images`. It makes no context on them.
std::vector<DeviceInfo> selected_devices(const DeviceOptions& options);

}  // namespace halotile
