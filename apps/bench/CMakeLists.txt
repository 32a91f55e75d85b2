if(HALOTILE_TESTS)
  add_executable(halotile-bench resident.cpp)
  target_link_libraries(halotile-bench PRIVATE halotile_scale nlohmann_json::nlohmann_json)
endif()
