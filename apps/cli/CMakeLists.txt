find_package(CLI11 REQUIRED)

halotile_library(halotile_cli)
target_link_libraries(halotile_cli
  PUBLIC halotile_job halotile_scale halotile_preview
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

# The library's copy of `main` is never linked, since each program brings its own.
add_executable(halotile main.cpp)
target_link_libraries(halotile PRIVATE halotile_cli)
