// The C++ library as Python sees it. halotile/__init__.py gives it its manners.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <halotile/halotile.hpp>
#include <nlohmann/json.hpp>
#include <optional>

namespace py = pybind11;

namespace halotile {
namespace {

using Weights = py::array_t<double, py::array::c_style | py::array::forcecast>;
using PythonStep =
    std::tuple<std::string, std::map<std::string, std::string>, std::optional<Weights>>;

// Names of files need not be UTF-8.
py::object text_of(const std::string& bytes) {
  return py::module_::import("os").attr("fsdecode")(py::bytes(bytes));
}

using Json = nlohmann::ordered_json;

py::object value_of(const Json& json) {
  if (json.is_object()) {
    py::dict members;
    for (const auto& [key, value] : json.items()) members[py::str(key)] = value_of(value);
    return members;
  }
  if (json.is_array()) {
    py::list elements;
    for (const Json& element : json) elements.append(value_of(element));
    return elements;
  }
  if (json.is_string()) return py::str(json.get<std::string>());
  if (json.is_boolean()) return py::bool_(json.get<bool>());
  if (json.is_number_integer()) return py::int_(json.get<std::int64_t>());
  return json.is_null() ? py::object(py::none()) : py::float_(json.get<double>());
}

// Calls a function that gives JSON, without the GIL.
template <typename Call>
py::object value_from(const Call& call) {
  Json json;
  {
    const py::gil_scoped_release released;
    json = Json::parse(call());
  }
  return value_of(json);
}

FilterSteps steps_of(const std::vector<PythonStep>& given) {
  FilterSteps steps;
  for (const auto& [text, parameters, weights] : given) {
    FilterStep& step = steps.emplace_back(text);
    step.parameters = parameters;
    for (py::ssize_t y = 0; weights && y < weights->shape(0); ++y) {
      step.weights.emplace_back(weights->data(y), weights->data(y) + weights->shape(1));
    }
  }
  return steps;
}

InputArray array_of(const py::array& array, const std::optional<py::array>& mask) {
  const py::dtype type = array.dtype();
  const char* kind = type.kind() == 'f' ? "float" : type.kind() == 'i' ? "int" : "uint";
  InputArray input{array.data(),
                   kind + std::to_string(8 * type.itemsize()),
                   {array.shape(), array.shape() + array.ndim()},
                   {array.strides(), array.strides() + array.ndim()},
                   type.byteorder() == '>'};
  if (mask) {
    input.mask = static_cast<const bool*>(mask->data());
    input.mask_strides = {mask->strides(), mask->strides() + mask->ndim()};
  }
  return input;
}

// Runs `work` without the GIL. Ctrl-C, or an exception of `progress`, stops it and is raised.
template <typename Work>
py::tuple without_gil(const py::object& progress, const Work& work) {
  std::optional<py::error_already_set> raised;
  const OnProgress poll = [&](std::int64_t done, std::int64_t all) {
    const py::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!progress.is_none()) progress(done, all);
    } catch (const py::error_already_set& error) {
      if (!raised) raised = error;
    }
    return !raised;
  };
  Summary summary;
  try {
    const py::gil_scoped_release released;
    summary = work(poll);
  } catch (const Failure&) {
    if (!raised) throw;
  }
  if (raised) throw py::error_already_set(*raised);
  py::list notes;
  for (const std::string& note : summary.notes) notes.append(text_of(note));
  return py::make_tuple(summary.report.empty() ? py::dict() : value_of(Json::parse(summary.report)),
                        notes);
}

void raise_failure(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Failure& failure) {
    const Failure::Kind kind = failure.kind();
    const char* name = kind == Failure::Kind::usage    ? "UsageError"
                       : kind == Failure::Kind::device ? "DeviceError"
                                                       : "Error";
    PyErr_SetObject(py::module_::import("halotile").attr(name).ptr(),
                    text_of(failure.what()).ptr());
  }
}

py::tuple filter_files(const std::vector<std::string>& inputs, const std::string& output,
                       const std::vector<PythonStep>& given, const Settings& settings,
                       const py::object& progress) {
  const FilterSteps steps = steps_of(given);
  return without_gil(progress, [&](const OnProgress& poll) {
    return filter(inputs, output, steps, settings, poll);
  });
}

py::tuple run_file(const std::string& job_file, const Settings& settings,
                   const py::object& progress) {
  return without_gil(progress,
                     [&](const OnProgress& poll) { return run(job_file, settings, poll); });
}

// `out` has three axes, of which the last is without gaps.
py::tuple apply_to(const py::array& array, const std::optional<py::array>& mask, py::array out,
                   const std::vector<PythonStep>& given, const Settings& settings,
                   const py::object& progress) {
  const InputArray input = array_of(array, mask);
  const OutputArray output{out.mutable_data(), out.strides(1) / 4, out.strides(0) / 4};
  const FilterSteps steps = steps_of(given);
  return without_gil(progress, [&](const OnProgress& poll) {
    return apply(input, output, steps, settings, poll);
  });
}

}  // namespace
}  // namespace halotile

PYBIND11_MODULE(_core, core) {
  using namespace halotile;
  py::register_local_exception_translator(raise_failure);
  core.def("filter", filter_files);
  core.def("run", run_file);
  core.def("apply", apply_to);
  core.def("result_shape", [](const py::array& array, const Settings& settings) {
    return result_shape(array_of(array, {}), settings);
  });
  core.def("info", [](const std::string& file, const Settings& settings) {
    return value_from([&] { return info(file, settings); });
  });
  core.def("devices", [] { return value_from(devices); });
  core.def("version", version);
}
