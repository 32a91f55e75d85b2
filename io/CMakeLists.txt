find_package(TIFF 4.5 REQUIRED)
find_package(pugixml REQUIRED)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(LZMA REQUIRED IMPORTED_TARGET liblzma)

find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
add_library(halotile_hdf5 INTERFACE)
target_include_directories(halotile_hdf5 SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
foreach(library IN LISTS HDF5_HL_LIBRARIES HDF5_LIBRARIES)
  string(REGEX REPLACE "(libhdf5[a-z_]*)\\.so$" "\\1.a" static ${library})
  if(HALOTILE_STATIC_HDF5 AND EXISTS ${static})
    set(library ${static})
  endif()
  target_link_libraries(halotile_hdf5 INTERFACE ${library})
endforeach()

# Lets a shared library or a module hold the static HDF5.
add_library(halotile_hdf5_in_library INTERFACE)
target_sources(halotile_hdf5_in_library INTERFACE hdf5/streams.c)
target_link_options(halotile_hdf5_in_library INTERFACE
  LINKER:--wrap=stdin,--wrap=stdout,--wrap=stderr,--exclude-libs,ALL)

halotile_library(halotile_io)
target_link_libraries(halotile_io
  PUBLIC halotile_engine nlohmann_json::nlohmann_json
  PRIVATE TIFF::TIFF halotile_hdf5 pugixml::pugixml TBB::tbb PkgConfig::XXHASH
          PkgConfig::DEFLATE PkgConfig::ISAL PkgConfig::ZSTD PkgConfig::LZMA)
set_source_files_properties(output/output.cpp PROPERTIES
  COMPILE_DEFINITIONS HALOTILE_VERSION="${PROJECT_VERSION}")
