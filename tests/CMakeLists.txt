find_package(GTest REQUIRED)

# One test program of every .cpp file in and below the current folder, linked to the given targets.
function(halotile_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  # Tests spend their time in the libraries, and optimising them would double the build.
  target_compile_options(${name}_tests PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
