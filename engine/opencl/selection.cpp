#include "engine/opencl/selection.hpp"

#include <map>

#include "engine/error.hpp"
#include "engine/host.hpp"
#include "engine/opencl/quirks.hpp"
#include "engine/text.hpp"

namespace halotile {
namespace {

DeviceInfo describe_device(const cl::Device& device) {
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const char* other_kind = (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu" : "accelerator";
  return {
      .name = device.getInfo<CL_DEVICE_NAME>(),
      .kind = (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu" : other_kind,
      .platform = cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>(),
      .driver = device.getInfo<CL_DRIVER_VERSION>(),
      .pci_address = quirks::pci_address(device),
      .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
      .memory_bytes = static_cast<Index>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>())};
}

struct Selection {
  std::string word;  // empty for indices
  int parts = 0;     // of "cpu/N"
  std::vector<int> indices;
};

Selection parse_selection(const std::string& text) {
  const auto number = [&](std::string_view digits, int least) {
    const std::optional<int> value = to_number<int>(trim(digits));
    if (!value || *value < least) {
      throw UsageError("--devices: '{}' is not auto, all, gpu, cpu, cpu/N or indices such as 0,2",
                       text);
    }
    return *value;
  };
  if (text == "auto" || text == "all" || text == "gpu" || text == "cpu") return {text};
  if (text.starts_with("cpu/")) return {"cpu", number(std::string_view(text).substr(4), 1)};
  Selection selection;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    selection.indices.push_back(number(std::string_view(text).substr(begin, end - begin), 0));
    begin = end + 1;
  }
  return selection;
}

std::vector<Found> partition(const Found& cpu, int parts) {
  if (parts == 1) return {cpu};
  if (parts > cpu.info.compute_units) {
    throw DeviceError("--devices cpu/{}: {} has only {} cores to share out", parts, cpu.info.name,
                      cpu.info.compute_units);
  }
  const Index cores = cpu.info.compute_units / parts;
  // A device without threads has nothing to divide: its parts are told apart by their slots.
  std::vector<cl::Device> devices(parts, cpu.device);
  if (!quirks::computes_in_caller(cpu.device)) {
    const std::array<cl_device_partition_property, 3> equally{CL_DEVICE_PARTITION_EQUALLY, cores,
                                                              0};
    devices.clear();
    cl::Device(cpu.device).createSubDevices(equally.data(), &devices);
  }
  std::vector<Found> pieces;
  for (int part = 0; part < parts; ++part) {
    pieces.push_back({devices.at(part), cpu.info, share_of_cores(part, parts)});
    pieces.back().info.compute_units = cores;
    pieces.back().info.name += fmt::format(" (part {} of {})", part + 1, parts);
  }
  return pieces;
}

}  // namespace

void check_device_selection(const std::string& selection) { parse_selection(selection); }

std::vector<Found> find_devices(std::optional<int> threads) {
  std::vector<Found> found;
  std::map<std::string, std::string> platform_of;
  for (const cl::Device& device : quirks::start_opencl(threads)) {
    DeviceInfo info = describe_device(device);
    if (quirks::computes_in_caller(device)) info.compute_units = threads.value_or(allowed_cores());
    // Within one platform, partitions of a card share its address and are devices of their own.
    const std::string identity = quirks::hardware_identity(device);
    const bool seen = !identity.empty() &&
                      platform_of.emplace(identity, info.platform).first->second != info.platform;
    if (!seen) found.push_back({device, std::move(info)});
  }
  std::stable_partition(found.begin(), found.end(),
                        [](const Found& f) { return f.info.kind == "gpu"; });
  for (int index = 0; Found & f : found) f.info.index = index++;
  return found;
}

std::vector<Found> select(const std::vector<Found>& all, const std::string& text) {
  const Selection selection = parse_selection(text);
  if (all.empty()) {
    throw DeviceError(
        "no OpenCL device was found; install a GPU's OpenCL driver, or pocl-opencl-icd for the "
        "CPU");
  }
  std::vector<Found> chosen;
  for (const int index : selection.indices) {
    if (index >= std::ssize(all)) {
      throw DeviceError(
          "--devices {}: there is no device {}; `halotile devices` lists the {} found", text, index,
          all.size());
    }
    chosen.push_back(all[index]);
  }
  std::string kind = selection.word;
  if (kind == "auto") kind = all.front().info.kind;
  for (const Found& found : all) {
    if (kind == "all" || kind == found.info.kind) chosen.push_back(found);
  }
  if (chosen.empty()) {
    throw DeviceError(
        "--devices {}: there is no such device; `halotile devices` lists the {} found", text,
        all.size());
  }
  // Two drivers for the CPU would only compete for its cores.
  if (selection.word == "auto" && kind == "cpu") {
    std::erase_if(chosen, [platform = chosen.front().info.platform](const Found& found) {
      return found.info.platform != platform;
    });
  }
  return selection.parts > 0 ? partition(chosen.front(), selection.parts) : chosen;
}

}  // namespace halotile
