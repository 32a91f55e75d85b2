#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/geometry.hpp"

namespace halotile {

// Weights in row order.
struct Matrix {
  Extent size;
  std::vector<double> values;

  double at(Index x, Index y) const { return values[y * size.width + x]; }
  bool operator==(const Matrix&) const = default;
};

// A step as a user states it, on the command line, in a job file or from a program.
struct StepSpec {
  std::string name;
  std::map<std::string, std::string> parameters;
  std::optional<Matrix> weights;  // of a `kernel` that has no file
  std::filesystem::path folder;   // where relative file names start, if not the current folder

  bool operator==(const StepSpec&) const = default;
};

// Splits "NAME" or "NAME:key=value,key=value". Names and values are checked by `Chain`.
StepSpec parse_step(std::string_view text);

// Throws a UsageError unless the rows are equally long, and not empty.
Matrix matrix_from_rows(const std::vector<std::vector<double>>& rows);

}  // namespace halotile
