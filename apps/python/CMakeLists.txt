if(NOT HALOTILE_PYTHON)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
                OUTPUT_VARIABLE pybind11_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(pybind11 2.10 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS core.cpp)
target_link_libraries(_core PRIVATE halotile_api halotile_hdf5_in_library)
install(TARGETS _core DESTINATION halotile COMPONENT python EXCLUDE_FROM_ALL)

# With build/python on its path, Python imports the package as it stands in the sources.
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/halotile)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/halotile)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/halotile/__init__.py
     ${PROJECT_BINARY_DIR}/python/halotile/__init__.py SYMBOLIC)
