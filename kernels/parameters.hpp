#pragma once

#include <optional>
#include <string>

#include "engine/error.hpp"
#include "kernels/chain.hpp"

namespace halotile {

// Hands a step its parameters, checked, and writes them down for the record. Each fault is a
// UsageError that names the step and the key.
class Parameters {
 public:
  Parameters(const StepSpec& spec, const ChainOptions& options, const ImageOpener& open)
      : spec_(spec), options_(options), open_(open), record_{.spec = {.name = spec.name}} {}

  bool has(const std::string& key) const { return spec_.parameters.contains(key); }

  // Without a fallback, the key must be given.
  double number(const std::string& key, double least, double most,
                std::optional<double> fallback = std::nullopt);
  Index whole_number(const std::string& key, Index least, Index most,
                     std::optional<Index> fallback = std::nullopt);
  bool flag(const std::string& key, std::optional<bool> fallback = std::nullopt);
  std::string choice(const std::string& key, std::initializer_list<std::string_view> choices);
  std::string text(const std::string& key);
  // A name of a file or an image, joined to the step's folder.
  std::string file_name(const std::string& key);

  template <typename... Args>
  UsageError error(const std::string& key, fmt::format_string<Args...> format,
                   Args&&... args) const {
    return UsageError("{}: {}: {}", spec_.name, key,
                      fmt::format(format, std::forward<Args>(args)...));
  }

  const StepSpec& spec() const { return spec_; }
  const ChainOptions& options() const { return options_; }
  const ImageOpener& opener() const { return open_; }
  StepRecord& record() { return record_; }

 private:
  const StepSpec& spec_;
  const ChainOptions& options_;
  const ImageOpener& open_;
  StepRecord record_;
};

// All of `text` as a finite number, with a decimal point.
std::optional<double> finite_number(std::string_view text);

}  // namespace halotile
