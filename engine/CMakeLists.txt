find_package(OpenCL REQUIRED)

halotile_library(halotile_engine)
target_link_libraries(halotile_engine
  PUBLIC fmt::fmt Threads::Threads OpenCL::OpenCL
  PRIVATE TBB::tbb PkgConfig::XXHASH)
