if(HALOTILE_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE halotile_job nlohmann_json::nlohmann_json)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  # Compiled with every build, so that it keeps up with the code that it calls.
  add_library(fuzzer OBJECT fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE halotile_job nlohmann_json::nlohmann_json)
endif()
