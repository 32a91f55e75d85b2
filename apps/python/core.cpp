// The C++ library as Python sees it. halotile/__init__.py gives it its manners.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <halotile/halotile.hpp>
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
  return py::make_tuple(summary.report, notes);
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
  core.def("info", info, py::call_guard<py::gil_scoped_release>());
  core.def("devices", devices, py::call_guard<py::gil_scoped_release>());
  core.def("version", version);
}
