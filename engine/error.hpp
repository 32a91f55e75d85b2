#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace halotile {

// A failure that a user can act on. Its message is one or two plain lines: the file, the cause
// with its figures, and the option that helps.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The command, a step, a kernel file or the job file is wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A device is missing, failed or gave a wrong answer. It ends a whole run, not just one file.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace halotile
