#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <string>

namespace halotile {

// The failed call and the name of its error: "clCreateBuffer: CL_OUT_OF_RESOURCES".
std::string describe(const cl::Error& error);

}  // namespace halotile
