find_package(TIFF REQUIRED)

halotile_tests(io halotile_io TIFF::TIFF halotile_hdf5)
