#include "engine/opencl/devices.hpp"

#include <fmt/format.h>

#include <future>

#include "engine/opencl/quirks.hpp"
#include "engine/opencl/selection.hpp"
#include "engine/opencl/slot.hpp"

namespace halotile {
namespace {

constexpr int most_slots = 16;
constexpr int most_slots_of_a_cpu = 1024;  // a run takes about one for each core

class OpenClDevice final : public Device, public std::enable_shared_from_this<OpenClDevice> {
 public:
  OpenClDevice(DeviceState::Settings settings, cl::Context context, DeviceLimits limits)
      : state_(std::move(settings), std::move(context)), limits_(std::move(limits)) {}

  const DeviceLimits& limits() const override { return limits_; }

  std::shared_ptr<Slot> lend_slot() override try {
    quirks::start_opencl(std::nullopt);  // refuses in a forked process
    std::unique_ptr<Slot> slot = take_idle_slot();
    if (!slot) slot = std::make_unique<OpenClSlot>(state_);
    return {slot.release(), [device = shared_from_this()](Slot* returned) {
              const std::lock_guard lock(device->mutex_);
              device->idle_.emplace_back(returned);
            }};
  } catch (const cl::Error& error) {
    throw state_.failure(error);
  }

 private:
  std::unique_ptr<Slot> take_idle_slot() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Slot> slot = std::move(idle_.back());
    idle_.pop_back();
    return slot;
  }

  DeviceState state_;
  DeviceLimits limits_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Slot>> idle_;
};

bool has_uint16_images(const cl::Device& device, const cl::Context& context) {
  if (!device.getInfo<CL_DEVICE_IMAGE_SUPPORT>()) return false;
  std::vector<cl::ImageFormat> formats;
  context.getSupportedImageFormats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, &formats);
  return std::ranges::any_of(formats, [](const cl::ImageFormat& format) {
    return format.image_channel_order == CL_R &&
           format.image_channel_data_type == CL_UNSIGNED_INT16;
  });
}

std::string advice_without(const std::vector<Found>& all, int index) {
  std::vector<int> others;
  for (const Found& found : all) {
    if (found.info.index != index) others.push_back(found.info.index);
  }
  if (others.empty()) return "it is the only device, so --devices cannot avoid it";
  return fmt::format("--devices {} avoids it", fmt::join(others, ","));
}

std::shared_ptr<Device> open_device(const Found& found, const DeviceOptions& options,
                                    const std::string& advice) {
  const cl::Device& device = found.device;
  const DeviceInfo& info = found.info;
  const bool is_host = info.kind == "cpu";
  DeviceState::Settings settings{
      .device = device,
      .traits = {.label = fmt::format("device {} ({})", info.index, info.name),
                 .advice = advice,
                 .blocking = options.blocking.value_or(is_host ? Blocking::cpu : Blocking::gpu)},
      .is_host = is_host,
      .computes_in_slot = quirks::computes_in_caller(device),
      .edit_source = options.edit_source};
  DeviceTraits& traits = settings.traits;
  try {
    traits.vector_lanes = device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>() >= 16 ? 16 : 8;
    traits.local_bytes = static_cast<Index>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
    traits.compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
    const cl::Context context(device);
    DeviceLimits limits{.name = info.name,
                        .slots = most_slots,
                        .is_host = is_host,
                        .computes_in_slot = settings.computes_in_slot};
    if (limits.computes_in_slot) {
      limits.cores = found.share.value_or(Cores{});
      limits.slots = found.share ? static_cast<int>(info.compute_units) : most_slots_of_a_cpu;
    }
    // Kernels index a plane with 32 bits.
    limits.largest_buffer =
        std::min<Index>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(), Index{1} << 30);
    limits.memory = info.memory_bytes;
    limits.model = device.getInfo<CL_DEVICE_NAME>();
    if (!info.pci_address.empty()) limits.cores = cores_near(info.pci_address);

    const bool forced = options.upload == Upload::image;
    if (forced || (options.upload == Upload::automatic && info.kind == "gpu")) {
      if (has_uint16_images(device, context)) {
        settings.largest_image = {
            static_cast<Index>(device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>()),
            static_cast<Index>(device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>())};
        limits.largest_input = settings.largest_image;
      } else if (forced) {
        throw DeviceError("{} has no CL_R/CL_UNSIGNED_INT16 images; use --upload buffer",
                          traits.label);
      }
    }
    return std::make_shared<OpenClDevice>(settings, context, limits);
  } catch (const cl::Error& error) {
    throw DeviceError("{} cannot be opened ({}); {}", traits.label, describe(error), advice);
  }
}

}  // namespace

void prepare_for_drivers(const DeviceOptions& options) { quirks::set_environment(options.threads); }

void forgo_unselected_gpus(const DeviceOptions& options) {
  if (options.selection.starts_with("cpu")) quirks::hide_gpus();
}

std::vector<DeviceInfo> list_devices(std::optional<int> threads) try {
  std::vector<DeviceInfo> list;
  for (Found& found : find_devices(threads)) {
    try {
      found.info.uint16_images = has_uint16_images(found.device, cl::Context(found.device));
    } catch (const cl::Error&) {
      // A device that another process holds alone still belongs in the list.
    }
    list.push_back(found.info);
  }
  return list;
} catch (const cl::Error& error) {
  throw DeviceError("the OpenCL devices cannot be listed ({})", describe(error));
}

std::vector<DeviceInfo> selected_devices(const DeviceOptions& options) try {
  std::vector<DeviceInfo> list;
  for (const Found& found : select(find_devices(options.threads), options.selection)) {
    list.push_back(found.info);
  }
  return list;
} catch (const cl::Error& error) {
  throw DeviceError("--devices {}: {}", options.selection, describe(error));
}

Devices open_devices(const DeviceOptions& options) try {
  const std::vector<Found> all = find_devices(options.threads);
  // A context takes a GPU's driver a few tenths of a second, so they are made side by side.
  std::vector<std::future<std::shared_ptr<Device>>> opening;
  for (const Found& found : select(all, options.selection)) {
    opening.push_back(std::async(opening.empty() ? std::launch::deferred : std::launch::async,
                                 open_device, found, std::cref(options),
                                 advice_without(all, found.info.index)));
  }
  Devices devices;
  for (auto& device : opening) devices.push_back(device.get());
  return devices;
} catch (const cl::Error& error) {
  throw DeviceError("--devices {}: {}", options.selection, describe(error));
}

}  // namespace halotile
