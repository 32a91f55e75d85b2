# Each cl/NAME.cl becomes the text `halotile::cl_source::NAME`.
file(GLOB programs CONFIGURE_DEPENDS cl/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${programs})
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  file(READ ${program} text)
  string(APPEND declarations "extern const std::string_view ${name};\n")
  string(APPEND definitions "const std::string_view ${name} = R\"cl(${text})cl\";\n")
endforeach()
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/cl_source.hpp @ONLY CONTENT
     "#pragma once\n#include <string_view>\nnamespace halotile::cl_source {\n@declarations@}\n")
file(CONFIGURE OUTPUT ${generated}/cl_source.cpp @ONLY CONTENT
     "#include \"cl_source.hpp\"\nnamespace halotile::cl_source {\n@definitions@}\n")

halotile_library(halotile_kernels)
target_sources(halotile_kernels PRIVATE ${generated}/cl_source.cpp)
target_include_directories(halotile_kernels PRIVATE ${generated})
target_link_libraries(halotile_kernels PUBLIC halotile_engine)
