find_package(pugixml REQUIRED)

halotile_library(halotile_scale)
target_link_libraries(halotile_scale
  PUBLIC halotile_job
  PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)
