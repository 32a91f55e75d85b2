#include "apps/job/device_kinds.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/device.hpp"

namespace halotile {

std::string one_kind_note(const std::string& model) {
  return fmt::format(
      "this job uses an FFT, whose last bits may differ between kinds of device, so it runs on "
      "{} only",
      model);
}

DeviceKind kind_for_fft(const Devices& devices) {
  const auto gpu = std::ranges::find_if(devices, [](auto& d) { return !d->limits().is_host; });
  DeviceKind kind{(gpu == devices.end() ? devices.front() : *gpu)->limits().model, devices};
  if (std::erase_if(kind.devices, [&](auto& d) { return d->limits().model != kind.model; }) > 0) {
    kind.note = one_kind_note(kind.model);
  }
  return kind;
}

}  // namespace halotile
