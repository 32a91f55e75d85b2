cmake_minimum_required(VERSION 3.22)
project(halotile VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Filters scans too large for memory on OpenCL devices")

option(HALOTILE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HALOTILE_PYTHON "Build the Python module" OFF)
option(HALOTILE_WERROR "Treat compiler warnings as errors" OFF)
# Debian's shared HDF5 loads thirty network libraries, which take a quarter of a small job's time.
option(HALOTILE_STATIC_HDF5 "Link HDF5 statically, where it is installed so" ON)
set(HALOTILE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/settings.cmake)

add_subdirectory(engine)
add_subdirectory(kernels)
add_subdirectory(io)
add_subdirectory(apps)

include(cmake/packaging.cmake)

if(HALOTILE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
