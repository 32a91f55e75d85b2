add_library(halotile_api OBJECT files.cpp pixels.cpp session.cpp)
target_include_directories(halotile_api PUBLIC include)
target_link_libraries(halotile_api PUBLIC halotile_job nlohmann_json::nlohmann_json)

add_library(halotile_shared SHARED)
add_library(halotile::halotile ALIAS halotile_shared)
target_link_libraries(halotile_shared PRIVATE halotile_api halotile_hdf5_in_library)
target_compile_features(halotile_shared INTERFACE cxx_std_17)
target_include_directories(halotile_shared INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(halotile_shared PROPERTIES
  OUTPUT_NAME halotile EXPORT_NAME halotile
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
