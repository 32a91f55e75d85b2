find_package(TIFF 4.5 REQUIRED)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
find_package(pugixml REQUIRED)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(LZMA REQUIRED IMPORTED_TARGET liblzma)

halotile_library(halotile_io)
target_link_libraries(halotile_io
  PUBLIC halotile_engine nlohmann_json::nlohmann_json
  PRIVATE TIFF::TIFF hdf5::hdf5 hdf5::hdf5_hl pugixml::pugixml TBB::tbb PkgConfig::XXHASH
          PkgConfig::DEFLATE PkgConfig::ISAL PkgConfig::ZSTD PkgConfig::LZMA)
set_source_files_properties(output/output.cpp PROPERTIES
  COMPILE_DEFINITIONS HALOTILE_VERSION="${PROJECT_VERSION}")
