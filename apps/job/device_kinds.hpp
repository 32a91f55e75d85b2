#pragma once

#include <string>

#include "engine/run.hpp"

namespace halotile {

// An FFT's last bits may differ between kinds of device, so one output must come from one kind.
struct DeviceKind {
  std::string model;  // serves as the output's `resume_key`
  Devices devices;
  std::string note;  // for the user, if devices were left out
};

// The kind of the first GPU, or of the first device if none is a GPU.
DeviceKind kind_for_fft(const Devices& devices);

// Tells the user that only devices of this kind are used.
std::string one_kind_note(const std::string& model);

}  // namespace halotile
