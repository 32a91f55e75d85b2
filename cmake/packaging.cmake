# What is installed, and the Debian packages that CPack makes of it.

if(SKBUILD)
  install(TARGETS halotile DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  return()
endif()

set(manual ${PROJECT_BINARY_DIR}/halotile.1)
add_custom_command(OUTPUT ${manual} DEPENDS halotile ${CMAKE_CURRENT_LIST_DIR}/manual.cmake
  COMMAND ${CMAKE_COMMAND} -Dprogram=$<TARGET_FILE:halotile> -Doutput=${manual}
          -P ${CMAKE_CURRENT_LIST_DIR}/manual.cmake)
add_custom_target(manual ALL DEPENDS ${manual})

include(CMakePackageConfigHelpers)
set(version_file ${PROJECT_BINARY_DIR}/halotileConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/halotile)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
install(TARGETS halotile)
install(TARGETS halotile_shared EXPORT halotile)
install(EXPORT halotile NAMESPACE halotile:: FILE halotileConfig.cmake DESTINATION ${package_folder})
install(FILES ${version_file} DESTINATION ${package_folder})
install(DIRECTORY apps/library/include/ TYPE INCLUDE)
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES apps/cli/completion.bash RENAME halotile
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs configs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The halotile project")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL main)
if(TARGET halotile-mpi)
  list(APPEND CPACK_COMPONENTS_ALL mpi)
endif()
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME halotile)
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS
    "hdf5-filter-plugin, hdf5-plugin-lzf, hdf5-filter-plugin-blosc-serial, bitshuffle")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "halotile (= ${PROJECT_VERSION}), openmpi-bin")
include(CPack)
