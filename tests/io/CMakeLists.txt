find_package(TIFF REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C HL)

halotile_tests(io halotile_io TIFF::TIFF hdf5::hdf5 hdf5::hdf5_hl)
