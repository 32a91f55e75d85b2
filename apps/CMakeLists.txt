# Each folder with a CMakeLists.txt is one front end, or what the front ends share.
file(GLOB apps CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(app IN LISTS apps)
  cmake_path(GET app PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
