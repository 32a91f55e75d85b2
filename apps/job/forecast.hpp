#pragma once

#include <exception>

#include "apps/job/batch.hpp"

namespace halotile {

// What a run would do with one file.
struct Forecast {
  Decision decision;
  std::exception_ptr error;  // set if the file would fail
};

// Opens the input, unless its output is up to date. Writes nothing, and starts no device.
Forecast forecast(const Batch& batch, Index number);

}  // namespace halotile
