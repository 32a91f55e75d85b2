pkg_check_modules(TOMLPLUSPLUS REQUIRED tomlplusplus)

halotile_library(halotile_job)
# toml++ is used as headers alone, which spares every start of the program one shared library.
target_include_directories(halotile_job SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIRS})
target_link_libraries(halotile_job
  PUBLIC halotile_engine halotile_kernels halotile_io
  PRIVATE TBB::tbb nlohmann_json::nlohmann_json PkgConfig::XXHASH)
set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS HALOTILE_VERSION="${PROJECT_VERSION}")
