#include "kernels/step_spec.hpp"

#include "engine/error.hpp"
#include "engine/text.hpp"

namespace halotile {
namespace {

// The first comma that a `key=` follows. Other commas belong to a value, such as a file's name.
std::size_t end_of_parameter(std::string_view text) {
  for (std::size_t comma = text.find(','); comma < text.size(); comma = text.find(',', comma + 1)) {
    const std::size_t after =
        text.find_first_not_of(" abcdefghijklmnopqrstuvwxyz_0123456789", comma + 1);
    if (comma + 1 == text.size() || (after < text.size() && text[after] == '=')) return comma;
  }
  return text.size();
}

}  // namespace

StepSpec parse_step(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  StepSpec spec{.name = std::string(trim(text.substr(0, colon)))};
  for (std::size_t begin = colon + 1; begin < text.size();) {
    const std::string_view parameter = text.substr(begin, end_of_parameter(text.substr(begin)));
    const std::size_t equals = parameter.find('=');
    if (equals == std::string_view::npos) {
      throw UsageError("{}: '{}' is not key=value", spec.name, parameter);
    }
    const std::string key(trim(parameter.substr(0, equals)));
    if (!spec.parameters.emplace(key, trim(parameter.substr(equals + 1))).second) {
      throw UsageError("{}: {}: it is given twice", spec.name, key);
    }
    begin += parameter.size() + 1;
  }
  return spec;
}

Matrix matrix_from_rows(const std::vector<std::vector<double>>& rows) {
  if (rows.empty() || rows.front().empty()) throw UsageError("kernel: weights: there are none");
  Matrix matrix{{std::ssize(rows.front()), std::ssize(rows)}};
  for (const std::vector<double>& row : rows) {
    if (row.size() != rows.front().size()) {
      throw UsageError("kernel: weights: row {} has {} numbers, but the first has {}",
                       &row - rows.data() + 1, row.size(), rows.front().size());
    }
    matrix.values.insert(matrix.values.end(), row.begin(), row.end());
  }
  return matrix;
}

}  // namespace halotile
